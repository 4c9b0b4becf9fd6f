// The open project: what the server says of it, what the operator has chosen, and every change.
import { get, numbers, Offline, post, sleep } from "../common/api.js";
import { clamp } from "../common/format.js";
import { toast } from "../common/messages.js";
import { createStore } from "../common/store.js";

const POLL_MS = { busy: 400, idle: 1000 };

export async function openSession(project) {
  const [times, state] = await Promise.all([
    numbers(`${project.base}/times`),
    get(`${project.base}/state`),
  ]);
  const place = `limbtrack-${project.id}`;
  const before = JSON.parse(sessionStorage.getItem(place)) ?? {};
  const session = createStore({
    ...state,
    project,
    times,
    frame: before.frame ?? state.names[0]?.marked?.[0] ?? state.range[0],
    shown: null, // the frame on the screen, which lags `frame` during a seek
    sightings: {}, // of the frame on the screen, by name
    scale: 0, // CSS pixels to a pixel of the video
    playing: false,
    speed: 1,
    muted: false,
    tab: before.tab ?? (project.cameras ? "figure" : "mark"),
    selected: before.selected ?? state.names[0]?.name ?? null,
    tool: "click",
    removing: false,
    coarseness: 50,
    brush: 12,
    stage: "",
    draft: null, // settings that are not applied yet, as JSON
    picking: null,
    visit: null, // the doubtful stretch that was last jumped to
    span: [0, times.at(-1) || 1], // the seconds that the timeline shows
    scrubbing: false,
    plotting: true,
    upperPlot: "position", // or "speed", or "measure:" and a name
    lowerPlot: "speed",
    passage: "", // whose figures the Measure tab shows
    saving: 0,
    unsaved: false,
    preparing: false, // the regions of this frame are slow to come
  });
  addEventListener("pagehide", () => {
    const { frame, tab, selected } = session;
    sessionStorage.setItem(place, JSON.stringify({ frame, tab, selected, told: [...told] }));
  });

  let queue = Promise.resolve();
  let changes = 0;

  /**
   * Send one change, after those before it. `content` may be a function, called at its turn.
   * `after` runs before the next change is sent.
   */
  session.change = (path, content, after) => {
    session.set({ saving: session.saving + 1 });
    const done = queue.then(async () => {
      const sent = typeof content === "function" ? content() : content;
      const answer = await post(`${project.base}/${path}`, sent);
      changes += 1;
      session.set({ ...answer, unsaved: false });
      after?.();
    });
    const failed = (error) => session.set({ unsaved: error instanceof Offline });
    queue = done.catch(failed).then(() => session.set({ saving: session.saving - 1 }));
    return done;
  };
  session.seek = (frame) =>
    session.set({ playing: false, frame: clamp(Math.round(frame), 0, times.length - 1) });
  session.named = (name = session.selected) => session.names.find((one) => one.name === name);
  session.select = (name) => {
    const partTool = ["box", "brush"].includes(session.tool) ? session.tool : "click";
    const tool = session.named(name)?.kind === "point" ? "landmark" : partTool;
    // Away from the Mark tab, a stray click on the picture must not make a mark.
    session.set({ selected: name, tool: session.tab === "mark" ? tool : "move", removing: false });
  };

  // Another tab, the command line and the tracker all change the project too.
  async function poll() {
    for (;;) {
      const busy = session.tracking?.running || session.exporting.running;
      await sleep(busy ? POLL_MS.busy : POLL_MS.idle);
      const seen = changes;
      try {
        const answer = await get(`${project.base}/state`);
        if (seen === changes && !session.saving) session.set(answer);
      } catch (error) {
        if (!(error instanceof Offline)) reportError(error);
      }
    }
  }

  session.on(
    ["names"],
    () => session.named() || session.select(session.names.at(-1)?.name ?? null),
  );
  const told = new Set(before.told);
  session.on(["notices"], () => {
    for (const notice of session.notices.filter((one) => !told.has(one))) {
      told.add(notice);
      toast(notice, { lasting: true });
    }
  });
  session.on(["tab"], () => session.select(session.selected));
  poll();
  return session;
}
