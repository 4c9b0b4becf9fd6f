// Position and speed of the chosen name, or any defined measure, against time.
import { get, latest, sleep, unhurried } from "../common/api.js";
import { h, select, show, surface, themeColour } from "../common/dom.js";
import { figure, sentence } from "../common/format.js";
import { across, spanQuery } from "./axis.js";

const LINE_COLOURS = ["#17706b", "#b8621b", "#5b54a4"];
const SETTLE_MS = 200;
const FIGURE_ROOM = 38;

// One at a time: a browser opens six connections at most, and the picture must find one free.
let queue = Promise.resolve();
function inTurn(work) {
  const done = queue.then(work);
  queue = done.catch(() => {});
  return done;
}

/** Each bin holds its lowest and highest value, so that no peak is thinned away. */
function drawLines(session, plot, canvas) {
  const { context, width, height } = surface(canvas);
  const x = across(session, width);
  const known = plot.lines.map(({ low, high }) =>
    [...low, ...high].filter((value) => value != null),
  );
  context.fillStyle = themeColour("soft");
  if (!known.flat().length)
    return context.fillText("Nothing is tracked here yet.", 0, height / 2 + 4);

  // Each line fills the height, and has its own extremes written in its colour.
  const extremes = known.map((values) => [Math.min(...values), Math.max(...values)]);
  plot.lines.forEach(({ low, high }, line) => {
    const [bottom, top] = extremes[line];
    const y = (value) => height - 4 - ((value - bottom) / (top - bottom || 1)) * (height - 8);
    Object.assign(context, { strokeStyle: LINE_COLOURS[line], lineWidth: 1.2, lineJoin: "round" });
    context.beginPath();
    plot.times.forEach((time, bin) => {
      if (low[bin] == null) return;
      context[low[bin - 1] == null ? "moveTo" : "lineTo"](x(time), y(low[bin]));
      context.lineTo(x(time), y(high[bin]));
    });
    context.stroke();
  });
  extremes.forEach(([bottom, top], line) => {
    const right = width - 2 - (extremes.length - 1 - line) * FIGURE_ROOM;
    Object.assign(context, {
      textAlign: "right",
      fillStyle: LINE_COLOURS[line],
      strokeStyle: "#fff",
      lineWidth: 5,
    });
    for (const [value, baseline] of [
      [top, 12],
      [bottom, height - 4],
    ]) {
      context.strokeText(figure(value), right, baseline);
      context.fillText(figure(value), right, baseline);
    }
  });
}

function plotLane(session, ruler, key) {
  const [canvas, chooser, reading] = [h("canvas"), h("span.row"), h("span.clip.figures.soft")];
  const ask = (span) => {
    const query = { ...subject(), ...span };
    return inTurn(() => get(`${session.project.base}/plot`, query));
  };
  let plot = { lines: [], times: [] };

  function subject() {
    const measure = session.measures.find(({ name }) => `measure:${name}` === session[key]);
    if (measure) return { name: measure.name, quantity: "measure" };
    return { name: session.selected, quantity: session[key] === "speed" ? "speed" : "position" };
  }
  const wanted = () =>
    session.has_results && session.plotting && ruler.clientWidth && subject().name;

  // A bin may span seconds, so the figure at the playhead is asked for by itself.
  const fetchReading = latest(async () => {
    // It waits for the picture, which needs every core after a far jump.
    if (!wanted() || (!session.playing && session.shown !== session.frame)) return;
    const now = session.times[session.frame];
    const { lines, unit } = await ask({ start_s: now, end_s: now, bins: 1 });
    const value = ({ label, low }, line) =>
      h("span", { style: { color: LINE_COLOURS[line] } }, `${label} ${figure(low[0])} `);
    show(reading, lines.map(value), lines.length > 0 && unit);
    await sleep(SETTLE_MS);
  });

  const fetchPlot = unhurried(session, async () => {
    if (!wanted()) return;
    plot = await ask(spanQuery(session, ruler.clientWidth, 1));
    drawLines(session, plot, canvas);
    fetchReading();
  });

  session.on(["measures", "selected", key], () => {
    const options = [
      ["position", `Position: ${session.selected}`],
      ["speed", `Speed: ${session.selected}`],
      ...session.measures.map(({ name }) => [`measure:${name}`, sentence(name)]),
    ];
    const value = options.some(([option]) => option === session[key]) ? session[key] : "position";
    const onchange = ({ target }) => (target.blur(), session.set({ [key]: target.value }));
    show(
      chooser,
      select(options, { value, onchange, class: "grow", "aria-label": "What to plot" }),
    );
  });
  session.on(["span"], () => drawLines(session, plot, canvas));
  session.on(
    [key, "span", "selected", "definitions", "results_revision", "has_results", "plotting"],
    fetchPlot,
  );
  session.on(["frame", "shown"], fetchReading);
  new ResizeObserver(fetchPlot).observe(canvas);
  return h(".lane.plot", {}, h(".label", {}, chooser, reading), canvas);
}

export function plots(session, ruler) {
  const element = h(
    ".plots",
    {},
    ["upperPlot", "lowerPlot"].map((key) => plotLane(session, ruler, key)),
  );
  session.on(
    ["has_results", "plotting"],
    () => (element.hidden = !session.has_results || !session.plotting),
  );
  return element;
}
