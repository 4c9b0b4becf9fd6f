// The Measure tab: what is measured, and its main figures.
import { get, latest } from "../common/api.js";
import { h, icon, iconButton, select, show, smallButton as button } from "../common/dom.js";
import { clock, figure, frameAt, sentence } from "../common/format.js";
import {
  addAngle,
  addDistance,
  addMidi,
  addPassage,
  define,
  setPlane,
  setScale,
} from "./defining.js";
import { caution, exportRow } from "./exports.js";
import { schemaForm } from "./form.js";
import { heading } from "./tabs.js";
import { chooseTemplate } from "./templates.js";

const MORE_OPTIONS = ["title", "facing", "include_inferred", "filter", "statistics"];
const SELDOM = 0.5; // of the time: the figures then say little of the whole

const centimetres = (metres) => Number((100 * metres).toFixed(2));
const rounded = (value, unit) => figure(unit === "°" ? Math.round(10 * value) / 10 : value);
const withUnit = (value, unit) => `${rounded(value, unit)}${unit === "°" ? "" : " "}${unit}`;

function describe({ p10, p90, unit, valid_share }) {
  const seen = `seen ${Math.round(100 * valid_share)}% of the time`;
  const advice = "Correct the lost stretches, or shorten the time range.";
  return [
    `Mostly ${rounded(p10, unit)} to ${withUnit(p90, unit)}; `,
    valid_share < SELDOM ? h("span.problem", { title: advice }, seen) : seen,
  ];
}

function removable(session, label, changes, ...content) {
  const remove = () => define(session, changes);
  return h(".item", {}, content, iconButton("close", `Remove ${label}`, remove, "small"));
}

const without = (session, key, name) => () => ({
  [key]: session.definitions[key].filter((entry) => (entry.name ?? entry) !== name),
});

function measureList(session) {
  const [list, scope] = [h(".list"), h("div")];
  let summaries = [];

  function draw() {
    const item = ({ name, meaning, key, missing }) => {
      const found = summaries.find((summary) => summary.name === name);
      const known = found?.median != null;
      const detail = missing.length
        ? `Waits for ${missing.join(", ")} to be marked`
        : known
          ? describe(found)
          : session.has_results
            ? "No figures yet"
            : "Track to see figures";
      const pick = h(
        "button.pick",
        {
          title: meaning,
          onclick: () => session.set({ upperPlot: `measure:${name}`, plotting: true }),
        },
        h("span.clip", {}, sentence(name)),
        h("strong.figures", {}, known && withUnit(found.median, found.unit)),
        h("span.note", {}, detail),
      );
      const element = key
        ? removable(session, name, without(session, key, name), pick)
        : h(".item", {}, pick);
      element.classList.add("measure");
      element.classList.toggle("selected", session.upperPlot === `measure:${name}`);
      return element;
    };
    show(list, session.measures.map(item));
  }

  const summarise = latest(async () => {
    if (session.tab !== "measure" || !session.has_results || session.tracking?.running) return;
    const passage = session.definitions.passages.find(({ name }) => name === session.passage)?.name;
    summaries = (await get(`${session.project.base}/summary`, { passage })).rows;
    draw();
  });

  // Whoever comes here wants an angle plotted, more than a position in pixels.
  const ready = session.measures.find(({ missing }) => !missing.length);
  if (ready && session.upperPlot === "position")
    session.set({ upperPlot: `measure:${ready.name}` });
  session.on(["measures", "upperPlot", "has_results"], draw);
  session.on(["tab", "definitions", "results_revision", "tracking", "passage"], summarise);
  session.on(["definitions", "measures"], () => {
    const passages = session.definitions.passages.map(({ name }) => [name, `During “${name}”`]);
    scope.hidden = !passages.length || !session.measures.length;
    show(
      scope,
      select([["", "Over the whole recording"], ...passages], {
        "aria-label": "Figures for",
        value: passages.some(([name]) => name === session.passage) ? session.passage : "",
        onchange: ({ target }) => session.set({ passage: target.value }),
      }),
    );
  });
  return [scope, list];
}

function scaleSection(session) {
  const { scale, plane } = session.definitions;
  const words = scale
    ? `A length of ${centimetres(scale.length_m)} cm`
    : plane && `A rectangle of ${centimetres(plane.width_m)} by ${centimetres(plane.height_m)} cm`;
  return h(
    "section",
    {},
    heading("Scale"),
    words
      ? h(
          ".list",
          {},
          removable(session, "the scale", { scale: null, plane: null }, h("span.grow", {}, words)),
        )
      : h("p.note", {}, "Without a scale, distances are in pixels. Angles need none."),
    h(
      ".row",
      {},
      button("Click a known length", () => setScale(session)),
      button("Click a rectangle", () => setPlane(session), {
        title: "Four corners also correct a slanted view",
      }),
    ),
  );
}

function passageSection(session) {
  const item = ({ name, start_s, end_s }) =>
    removable(
      session,
      name,
      without(session, "passages", name),
      h(
        "button.pick",
        { onclick: () => session.seek(frameAt(session.times, start_s)) },
        h("span.clip", {}, name),
        h("span.note", {}, `${clock(start_s)} to ${clock(end_s)}`),
      ),
    );
  const { passages } = session.definitions;
  return h(
    "section",
    {},
    heading(
      "Passages",
      button([icon("plus"), "New passage"], () => addPassage(session)),
    ),
    passages.length
      ? h(".list", {}, passages.map(item))
      : h("p.note", {}, "Name a stretch, such as scales, to get figures for it."),
  );
}

function optionalSection(session, title, key, words, action, advice) {
  return h(
    "section",
    {},
    heading(title, action),
    words
      ? h(
          ".list",
          {},
          removable(session, title.toLowerCase(), { [key]: null }, h("span.grow.clip", {}, words)),
        )
      : h("p.note", {}, advice),
  );
}

function moreOptions(session) {
  const body = h(".stack");
  const ontoggle = async () => {
    const schema = await get("/api/definitions");
    const values = structuredClone(
      Object.fromEntries(MORE_OPTIONS.map((key) => [key, session.definitions[key]])),
    );
    show(
      body,
      schemaForm(schema, MORE_OPTIONS, values, () => define(session, values)),
    );
  };
  return h("details", { ontoggle }, h("summary", {}, "More options"), body);
}

export function measurePanel(session) {
  const [templates, adding, rest] = [h(".list"), h(".row"), h(".stack.roomy")];
  const empty = h(
    "p.note",
    {},
    "A template is the quickest start: it shows you which joints to " +
      "click, and sets up the usual angles.",
  );
  session.on(["definitions", "names"], () => {
    const { midi, reference_frame: reference } = session.definitions;
    const none = { disabled: !session.names.length };
    empty.hidden = session.measures.length > 0;
    show(
      templates,
      session.definitions.templates.map((name) =>
        removable(
          session,
          name,
          without(session, "templates", name),
          h("span.grow.soft", {}, `Template: ${name}`),
        ),
      ),
    );
    show(
      adding,
      button("Use a template", () => chooseTemplate(session)),
      button([icon("plus"), "Angle"], () => addAngle(session), none),
      button([icon("plus"), "Distance"], () => addDistance(session), none),
    );
    show(
      rest,
      !session.project.cameras && scaleSection(session),
      passageSection(session),
      optionalSection(
        session,
        "Notes played",
        "midi",
        midi?.file,
        button("Add a MIDI file", () => addMidi(session)),
        "Shows the notes beside the movement.",
      ),
      optionalSection(
        session,
        "Reference posture",
        "reference_frame",
        reference != null && `Frame ${reference}`,
        button("Use this frame", () => define(session, { reference_frame: session.frame })),
        "The report also gives each measure as change from this.",
      ),
    );
  });
  return h(
    ".stack",
    {},
    caution(session),
    h(
      "section",
      {},
      heading("Angles and distances"),
      adding,
      empty,
      measureList(session),
      templates,
    ),
    exportRow(session, "report"),
    rest,
    moreOptions(session),
  );
}
