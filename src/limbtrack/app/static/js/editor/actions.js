// What buttons and keys both do: undo, tracking, marks on this frame, jumps and the time range.
import { get } from "../common/api.js";
import { clock } from "../common/format.js";
import { toast } from "../common/messages.js";

async function travel(session, direction, word) {
  let label; // read at its turn, since the edit before it may not be answered yet
  await session.change(direction, () => void (label = session[direction]));
  if (label) toast(`${word}: ${label}.`);
}
export const undo = (session) => travel(session, "undo", "Undone");
export const redo = (session) => travel(session, "redo", "Redone");

export function toggleTracking(session) {
  return session.change(session.tracking.running ? "tracking/pause" : "tracking/start");
}

function markHere(session, action) {
  session.seek(session.frame);
  if (session.named())
    session.change(`marks/${action}`, { name: session.selected, frame: session.frame });
}
export const hide = (session) => markHere(session, "hide");
export const clearMark = (session) => markHere(session, "clear");

const beyond = (items, frameOf, frame, direction) =>
  direction > 0
    ? items.find((item) => frameOf(item) > frame)
    : items.findLast((item) => frameOf(item) < frame);

export function nextMark(session, direction) {
  const { marked = [], hidden = [] } = session.named() ?? {};
  const frames = [...marked, ...hidden].sort((a, b) => a - b);
  session.seek(beyond(frames, (frame) => frame, session.frame, direction) ?? session.frame);
}

export async function nextDoubt(session, direction) {
  if (!session.has_results) return toast("Track first. Then limbtrack shows where it was unsure.");
  const { doubts } = await get(`${session.project.base}/doubts`);
  if (!doubts.length) return toast("Nothing is doubtful. Play the video to see for yourself.");
  // Several may start on one frame, so carry on from the one that is being looked at.
  const current = doubts.findIndex(
    (one) => one.frame === session.frame && one.name === session.selected,
  );
  const next =
    current < 0
      ? beyond(doubts, (one) => one.frame, session.frame, direction)
      : doubts[current + direction];
  const doubt = next ?? doubts.at(direction > 0 ? 0 : -1);
  const visit = { ...doubt, place: doubts.indexOf(doubt) + 1, count: doubts.length };
  session.set({ tab: "mark", visit });
  session.select(doubt.name);
  session.seek(doubt.frame);
}

function setRange(session, first, last) {
  return session.change("range", { first, last, every: session.range[2] });
}

export async function startHere(session) {
  const last = session.range[1] > session.frame ? session.range[1] : session.times.length - 1;
  await setRange(session, session.frame, last);
  toast(`Tracking starts at ${clock(session.times[session.frame], 2)}.`);
}

export async function endHere(session) {
  await setRange(session, session.range[0] < session.frame ? session.range[0] : 0, session.frame);
  toast(`Tracking ends at ${clock(session.times[session.frame], 2)}.`);
}
