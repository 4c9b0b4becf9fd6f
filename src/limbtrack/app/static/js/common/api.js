// Requests to the server. A failure is an Error whose message can be shown as it is.

export class Offline extends Error {}

const banner = document.getElementById("offline");

export async function request(path, query = {}, options = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null);
  const response = await fetch(`${path}?${new URLSearchParams(given)}`, options).catch(() => null);
  // A server that was started again on the same port has a new token.
  banner.hidden = response !== null && response.status !== 401;
  if (!banner.hidden) throw new Offline("That was not saved, because limbtrack is not running.");
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const get = async (path, query) => (await request(path, query)).json();

export async function post(path, content = {}) {
  const headers = { "Content-Type": "application/json" };
  return (
    await request(path, {}, { method: "POST", headers, body: JSON.stringify(content) })
  ).json();
}

export const numbers = async (path, query) =>
  new Float64Array(await (await request(path, query)).arrayBuffer());

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

const AFTER_PICTURE_MS = 120;
const TRACKER_SHARE = 20;

/** `latest`, for work that can wait: the picture goes first, and tracking keeps the processor. */
export const unhurried = (session, work) =>
  latest(async () => {
    await sleep(AFTER_PICTURE_MS);
    const start = performance.now();
    await work();
    if (session.tracking?.running)
      await sleep(Math.min(TRACKER_SHARE * (performance.now() - start), 4000));
  });

/** Wrap `work` so that it never runs twice at once: calls made meanwhile become one more run. */
export function latest(work) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      await work().catch((error) => error instanceof Offline || reportError(error));
    }
    running = false;
  };
}
