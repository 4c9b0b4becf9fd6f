// Values that several pieces of a screen share.

/** An object of `values`, with `set` to change some and `on` to follow some. */
export function createStore(values) {
  const listeners = [];
  const store = {
    ...values,

    set(changes) {
      const changed = Object.keys(changes).filter(
        (key) => JSON.stringify(changes[key]) !== JSON.stringify(store[key]),
      );
      for (const key of changed) store[key] = changes[key];
      for (const { keys, listener } of [...listeners]) {
        if (keys.some((key) => changed.includes(key))) listener();
      }
    },

    /** Call `listener` now, and whenever one of `keys` changes. */
    on(keys, listener) {
      listeners.push({ keys, listener });
      listener();
    },
  };
  return store;
}
