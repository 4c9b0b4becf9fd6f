// The dialogs that define angles, distances, the scale, passages and the notes played.
import { dialog, textInput } from "../common/dialogs.js";
import { field, h, select, show } from "../common/dom.js";
import { clock, parseClock } from "../common/format.js";
import { toast } from "../common/messages.js";
import { pickPoints } from "../editor/picking.js";

export const define = (session, changes) => session.change("definitions", changes);

const append = (session, key, entry) =>
  define(session, () => ({ [key]: [...session.definitions[key], entry] }));

async function appendMeasure(session, key, entry) {
  await append(session, key, entry);
  session.set({ upperPlot: `measure:${session.definitions[key].at(-1).name}` });
}

const AGAINST = [
  ["vertical", "Upright (leaning forward is positive)"],
  ["downward", "Hanging down (forward is positive)"],
  ["horizontal", "Level (rising is positive)"],
];
const READINGS = [
  ["inner", "180° when straight"],
  ["bend", "0° when straight"],
];
// Each shape: its words, the key that it fills, the names that it asks for, and their kind.
const SHAPES = [
  ["At a joint, between three landmarks", "joint", ["From", "Joint", "To"]],
  ["Of the line between two landmarks", "segment", ["From", "To"]],
  ["Between two parts", "joint", ["First part", "Second part"], "part"],
  ["Of one long part", "segment", ["Part"], "part"],
];
const ALONG = [
  ["line", "In a straight line"],
  ["vertical", "How far the second is above the first"],
  ["horizontal", "Level distance only"],
  ["forward", "How far the second is ahead of the first"],
];

/** Landmarks come first, and each list starts on a different name. */
function nameLists(session, labels, kind) {
  const names = session.names
    .filter((one) => !kind || one.kind === kind)
    .sort((a, b) => b.kind.localeCompare(a.kind))
    .map(({ name }) => [name, name]);
  const list = (label, place) =>
    field(label, select(names, { name: `name${place}`, value: names[place]?.[0], required: true }));
  return h(".row.pair", {}, labels.map(list));
}

const chosenNames = (values) => [0, 1, 2].map((place) => values[`name${place}`]).filter(Boolean);
const nameField = (placeholder) =>
  field("Name", textInput("name", "", { autofocus: true, placeholder, maxlength: 100 }));

export function addAngle(session) {
  const details = h(".stack");
  const shape = select(
    SHAPES.map(([words], place) => [place, words]),
    { onchange: () => ask() },
  );
  function ask() {
    const [, key, labels, kind] = SHAPES[shape.value];
    show(
      details,
      nameLists(session, labels, kind),
      key === "joint"
        ? field("Reads", select(READINGS, { name: "reading" }))
        : field("Zero is", select(AGAINST, { name: "against" })),
    );
  }
  ask();
  dialog({
    title: "New angle",
    body: [nameField("such as elbow"), field("The angle", shape), details],
    action: "Add",
    submit: (values) => {
      const { name, reading, against } = values;
      return appendMeasure(session, "angles", {
        name,
        reading,
        against,
        [SHAPES[shape.value][1]]: chosenNames(values),
      });
    },
  });
}

export function addDistance(session) {
  dialog({
    title: "New distance",
    body: [
      nameField("such as hands apart"),
      nameLists(session, ["From", "To"]),
      field("Measured", select(ALONG, { name: "along" })),
    ],
    action: "Add",
    submit: (values) =>
      appendMeasure(session, "distances", {
        name: values.name,
        along: values.along,
        between: chosenNames(values),
      }),
  });
}

const centimetres = (name, autofocus) =>
  h("input", { type: "number", name, min: 0.1, step: "any", required: true, autofocus });

export async function setScale(session) {
  const points = await pickPoints(session, [
    "Click one end of something whose length you know, as far from the camera as the person is.",
    "Now click its other end.",
  ]);
  if (!points) return;
  const [[x0, y0], [x1, y1]] = points;
  const lies =
    Math.abs(x1 - x0) > Math.abs(y1 - y0) ? ["horizontal", "level"] : ["vertical", "upright"];
  dialog({
    title: "How long is it?",
    body: [
      field(
        "Length in centimetres",
        centimetres("length", true),
        "A full keyboard is about 122.5 cm, and an octave of seven white keys 16.5 cm.",
      ),
      h(
        "label.row",
        {},
        h("input", { type: "checkbox", name: "direction", value: lies[0] }),
        `It is truly ${lies[1]}: use it to correct the camera’s tilt`,
      ),
    ],
    submit: ({ length, direction = "any" }) =>
      define(session, { plane: null, scale: { points, length_m: length / 100, direction } }),
  });
}

export async function setPlane(session) {
  const corners = await pickPoints(session, [
    "Click a corner of a rectangle whose size you know, in the plane of the movement.",
    "Click the next corner.",
    "Click the third corner.",
    "Click the last corner.",
  ]);
  if (!corners) return;
  dialog({
    title: "How large is the rectangle?",
    body: h(
      ".row.pair",
      {},
      field("Across, in centimetres", centimetres("width", true)),
      field("Up, in centimetres", centimetres("height", false)),
    ),
    submit: ({ width, height }) =>
      define(session, {
        scale: null,
        plane: { corners, width_m: width / 100, height_m: height / 100 },
      }),
  });
}

export function addPassage(session) {
  const now = session.times[session.frame];
  const ends = session.definitions.passages.map(({ end_s }) => end_s).filter((end) => end < now);
  const [from, to] = session.frame ? [Math.max(0, ...ends), now] : [0, session.times.at(-1)];
  dialog({
    title: "New passage",
    body: [
      nameField("such as scales"),
      h(
        ".row.pair",
        {},
        field("From", textInput("from", clock(from, 2))),
        field("To", textInput("to", clock(to, 2))),
      ),
      h("p.note", {}, "A passage gets figures of its own, here and in the report."),
    ],
    action: "Add",
    submit: ({ name, from, to }) => {
      const [start_s, end_s] = [parseClock(from), parseClock(to)];
      if (end_s <= start_s) throw new Error("A passage must end after it starts.");
      return append(session, "passages", { name, start_s, end_s });
    },
  });
}

function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}

export function addMidi(session) {
  const { has_sound } = session.project;
  dialog({
    title: "What was played",
    body: [
      field(
        "MIDI file",
        h("input", { type: "file", name: "file", accept: ".mid,.midi", required: true }),
      ),
      field(
        "It starts this many seconds into the video",
        h("input", { type: "number", name: "offset", step: "any", required: !has_sound }),
        has_sound
          ? "Leave this empty, and limbtrack finds the place by listening to the video."
          : "This video has no sound to find the place by.",
      ),
    ],
    action: "Add",
    submit: async ({ file, offset }) => {
      const offset_s = offset === "" ? null : Number(offset);
      const sent = { file: file.name, offset_s, content: await base64(file) };
      await session.change("midi", sent).catch(({ message }) => {
        throw new Error(
          /the sound/.test(message) ? `${message} Type above when it starts.` : message,
        );
      });
      toast("The notes are on the timeline.");
    },
  });
}
