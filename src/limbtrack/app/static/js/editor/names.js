// Adding, choosing, renaming, merging and deleting parts and landmarks.
import { dialog, textInput } from "../common/dialogs.js";
import { field, h, select } from "../common/dom.js";
import { toast } from "../common/messages.js";
import { undo } from "./actions.js";

const SUGGESTED = {
  part: ["head", "trunk", "upper arm", "forearm", "left hand", "right hand", "legs"],
  point: ["ear", "neck", "shoulder", "elbow", "wrist", "knuckle", "hip", "knee", "ankle"],
};
export const KIND_WORDS = { part: "part", point: "landmark" };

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

/** On down the list, past any that was skipped. Returns whether one was waiting there. */
export function selectNextToMark(session) {
  const place = session.names.indexOf(session.named());
  const waiting = session.names.slice(place + 1).find((one) => !one.marked.length);
  if (waiting) session.select(waiting.name);
  return Boolean(waiting);
}
