// The timeline's rows: one for each part and landmark, the passages, and the notes played.
import { get, unhurried } from "../common/api.js";
import { dot, h, show, surface, themeColour } from "../common/dom.js";
import { across, spanQuery } from "./axis.js";

const BIN_PX = 2;

function drawName(session, data, entry, { context, width, height }) {
  const x = across(session, width);
  const middle = height / 2;
  context.fillStyle = themeColour("line");
  context.fillRect(0, middle - 0.5, width, 1);

  // A bar's height is the lowest confidence in its stretch.
  const { tracked = [], lost, confidence } = data.rows.find((row) => row.name === entry.name) ?? {};
  tracked.forEach((share, bin) => {
    const left = Math.floor(x(data.edges[bin]));
    const wide = Math.max(Math.floor(x(data.edges[bin + 1])) - left, 1);
    const bar = (colour, tall) => {
      context.fillStyle = colour;
      context.fillRect(left, middle - tall / 2, wide, tall);
    };
    const sure = confidence[bin] ?? 1;
    if (lost[bin] > 0) bar(themeColour("danger"), 3);
    else if (share > 0 && sure < data.doubtful_below) bar(themeColour("doubt"), 3 + 9 * sure);
    else if (share > 0) bar("#9cc4c0", 3 + 9 * sure);
  });

  const ink = themeColour("ink");
  for (const [frames, fill, stroke] of [
    [entry.marked, ink, "#fff"],
    [entry.hidden, "#fff", ink],
  ]) {
    Object.assign(context, { fillStyle: fill, strokeStyle: stroke, lineWidth: 1.2 });
    for (const frame of frames) {
      const diamond = new Path2D(`M${x(session.times[frame])},${middle - 6}l6,6l-6,6l-6,-6z`);
      context.fill(diamond);
      context.stroke(diamond);
    }
  }
}

function drawPassages(session, { context, width, height }) {
  const x = across(session, width);
  for (const { name, start_s, end_s } of session.definitions.passages) {
    const outline = new Path2D();
    outline.roundRect(x(start_s), 1, Math.max(x(end_s) - x(start_s) - 1, 2), height - 2, 4);
    context.save();
    context.clip(outline);
    context.fillStyle = "#e3e0f5";
    context.fill(outline);
    context.fillStyle = themeColour("ink");
    context.fillText(name, Math.max(x(start_s), 0) + 5, height - 5);
    context.restore();
  }
}

function drawNotes(session, notes, { context, width, height }) {
  const x = across(session, width);
  const pitches = notes.map(([, , pitch]) => pitch);
  const [low, high] = [Math.min, Math.max].map((most) => pitches.reduce((a, b) => most(a, b), 60));
  context.fillStyle = "#5b54a4";
  for (const [start, end, pitch] of notes) {
    const y = 1 + ((high - pitch) / (high - low || 1)) * (height - 4);
    context.fillRect(x(start), y, Math.max(x(end) - x(start) - 0.5, 1), 2);
  }
}

export function rows(session, ruler) {
  const element = h(".rows");
  let data = { rows: [], notes: [] };
  let lanes = [];

  const draw = () => lanes.forEach(({ canvas, paint }) => paint(surface(canvas)));
  const lane = (label, paint, name) => {
    const canvas = h("canvas", { "data-name": name });
    return { canvas, paint, element: h(".lane", {}, label, canvas) };
  };

  function build() {
    const { passages, midi } = session.definitions;
    const names = session.project.cameras ? [] : session.names;
    const nameLane = (entry) => {
      const label = h(
        "button.label",
        {
          "aria-pressed": entry.name === session.selected,
          tabindex: -1,
          onclick: () => session.select(entry.name),
        },
        dot(entry),
        h("span.clip", {}, entry.name),
      );
      return lane(label, (canvas) => drawName(session, data, entry, canvas), entry.name);
    };
    lanes = [
      passages.length &&
        lane(h("span.label.soft", {}, "Passages"), (canvas) => drawPassages(session, canvas)),
      midi &&
        lane(h("span.label.soft", {}, "Notes"), (canvas) => drawNotes(session, data.notes, canvas)),
      ...names.map(nameLane),
    ].filter(Boolean);
    const empty = h(
      "p.note",
      {},
      "Drag along the times above to find a picture where the body is easy to see.",
    );
    show(
      element,
      lanes.map((one) => one.element),
      !session.names.length && empty,
    );
    draw();
  }

  const fetchRows = unhurried(session, async () => {
    if (!ruler.clientWidth) return;
    data = await get(
      `${session.project.base}/timeline`,
      spanQuery(session, ruler.clientWidth, BIN_PX),
    );
    draw();
  });

  session.on(["names", "selected", "definitions"], build);
  session.on(["selected"], () =>
    element.querySelector("[aria-pressed=true]")?.scrollIntoView({ block: "nearest" }),
  );
  session.on(["span"], draw);
  session.on(["span", "results_revision", "marks_revision", "definitions"], fetchRows);
  new ResizeObserver(fetchRows).observe(ruler);
  return element;
}
