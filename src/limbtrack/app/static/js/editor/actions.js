// What buttons and keys both do.
import { get } from "../common/api.js";
import { dialog, textInput } from "../common/dialogs.js";
import { field, h, select } from "../common/dom.js";
import { clock } from "../common/format.js";
import { toast } from "../common/messages.js";

const SUGGESTED = {
  part: ["head", "trunk", "upper arm", "forearm", "left hand", "right hand", "legs"],
  point: ["ear", "neck", "shoulder", "elbow", "wrist", "knuckle", "hip", "knee", "ankle"],
};
export const KIND_WORDS = { part: "part", point: "landmark" };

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

function nameFields(session, kind, value) {
  const input = textInput("name", value, { autofocus: true, maxlength: 100 });
  const suggest = (name) => {
    input.value = name;
    input.focus();
  };
  const chips = SUGGESTED[kind]
    .filter((name) => !session.named(name))
    .map((name) => h("button.small", { onclick: () => suggest(name) }, name));
  return [field("Name", input), h(".row.wrap", {}, chips)];
}

/** Ask for a name and select it. Resolves to whether one was given. */
export function addName(session, kind) {
  return dialog({
    title: `New ${KIND_WORDS[kind]}`,
    body: nameFields(session, kind, ""),
    action: "Add",
    submit: async ({ name }) => {
      await session.change("names/add", { name, kind });
      session.set({ tab: "mark" });
      session.select(session.names.findLast((one) => one.kind === kind).name);
    },
  });
}

export function rename(session, entry = session.named()) {
  if (!entry) return;
  const place = session.names.indexOf(entry);
  dialog({
    title: `Rename “${entry.name}”`,
    body: nameFields(session, entry.kind, entry.name),
    action: "Rename",
    submit: async ({ name }) => {
      await session.change("names/rename", { name: entry.name, to: name });
      session.select((session.named(name.trim()) ?? session.names[place]).name);
    },
  });
}

export const otherParts = (session, entry) =>
  session.names
    .filter((one) => one.kind === "part" && one !== entry && one.marked.length)
    .map(({ name }) => [name, name]);

export function merge(session, entry) {
  dialog({
    title: `Merge “${entry.name}”`,
    body: field("Make it one part with", select(otherParts(session, entry), { name: "to" })),
    action: "Merge",
    submit: async ({ to }) => {
      await session.change("names/merge", { name: entry.name, to });
      session.select(to);
    },
  });
}

export function attach(session, entry) {
  const options = [["", "nothing"], ...otherParts(session, entry)];
  dialog({
    title: `What does “${entry.name}” move with?`,
    body: field(
      "Part",
      select(options, { name: "on", value: entry.on ?? "" }),
      "Where the landmark is hard to see, it follows this part.",
    ),
    submit: ({ on }) => session.change("names/attach", { name: entry.name, on: on || null }),
  });
}

export async function remove(session, entry) {
  await session.change("names/delete", { name: entry.name });
  toast(`Deleted “${entry.name}”.`, { action: { label: "Undo", run: () => undo(session) } });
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
