// The Mark tab: the parts, the landmarks and the time range.
import { dialog, menu, textInput } from "../common/dialogs.js";
import { field, h, icon, iconButton, select, show } from "../common/dom.js";
import { clock, frameAt, parseClock } from "../common/format.js";
import * as names from "../editor/names.js";
import { guide } from "./guide.js";
import { heading } from "./tabs.js";
import { chooseTemplate } from "./templates.js";

function statusWord(session, entry) {
  if (!entry.marked.length) return "to mark";
  if (entry.hidden.includes(session.shown)) return "hidden";
  const sighting = session.sightings[entry.name];
  if (sighting?.status === "tracked" && sighting.doubtful) return "unsure";
  return { inferred: "covered" }[sighting?.status] ?? sighting?.status ?? "";
}

function item(session, entry, status) {
  const { name, kind, colour } = entry;
  const hasOthers = entry.marked.length > 0 && names.otherParts(session, entry).length > 0;
  const more = (event) =>
    menu(event.currentTarget, [
      ["Rename…", () => names.rename(session, entry)],
      entry.marked.length > 0 && ["Go to its first mark", () => session.seek(entry.marked[0])],
      hasOthers &&
        kind === "part" && ["Merge with another part…", () => names.merge(session, entry)],
      hasOthers && kind === "point" && ["Move with a part…", () => names.attach(session, entry)],
      ["Delete", () => names.remove(session, entry)],
    ]);
  const selected = name === session.selected;
  return h(
    `.item.${kind}.${selected ? "selected" : ""}`,
    { "data-name": name },
    h("input", {
      type: "color",
      value: colour,
      disabled: !entry.marked.length,
      "aria-label": `Colour of ${name}`,
      onchange: ({ target }) => session.change("names/colour", { name, colour: target.value }),
    }),
    h(
      "button.pick",
      {
        "aria-current": selected,
        onclick: () => (selected ? null : session.select(name)),
        ondblclick: () => names.rename(session, entry),
      },
      h("span.clip", {}, name),
      status,
    ),
    iconButton("more", `More for ${name}`, more, "small"),
  );
}

function editRange(session) {
  const { times, range } = session;
  const sampling = [...new Set([1, 2, 3, 5, 10, range[2]])].map((every) => [
    every,
    every === 1 ? "Every frame" : `One frame in ${every}`,
  ]);
  // Times show two decimals, so the nearest frame is the one that was meant.
  const frame = (text) => frameAt(times, parseClock(text) + 0.005);
  dialog({
    title: "Time range",
    body: [
      h(
        "p.soft",
        {},
        "Only this stretch is tracked, measured and exported. The keys I and O " +
          "start and end it at the frame that you are looking at.",
      ),
      h(
        ".row",
        {},
        field("From", textInput("from", clock(times[range[0]], 2), { autofocus: true })),
        field("To", textInput("to", clock(times[range[1]], 2))),
      ),
      field(
        "Track",
        select(sampling, { name: "every", value: range[2] }),
        "Fewer frames are quicker, but miss fast movements. A change here means tracking again.",
      ),
    ],
    submit: async ({ from, to, every }) => {
      await session.change("range", { first: frame(from), last: frame(to), every: Number(every) });
      const [first, last] = session.range;
      if (session.frame < first || session.frame > last) session.seek(first);
    },
  });
}

export function markPanel(session) {
  const lists = { part: h(".list"), point: h(".list") };
  const empty = {
    part: h("p.note", {}, "A part is an area, such as a hand."),
    point: h(
      "p.note",
      {},
      "A landmark is one spot, such as the elbow. Angles are measured between them.",
    ),
  };
  let statuses = new Map();
  const showStatuses = () =>
    statuses.forEach((status, entry) => (status.textContent = statusWord(session, entry)));

  session.on(["names", "selected"], () => {
    statuses = new Map(session.names.map((entry) => [entry, h("span.note")]));
    for (const [kind, list] of Object.entries(lists)) {
      const entries = session.names.filter((entry) => entry.kind === kind);
      show(
        list,
        entries.map((entry) => item(session, entry, statuses.get(entry))),
      );
      empty[kind].hidden = entries.length > 0;
    }
    showStatuses();
  });
  session.on(["sightings", "shown"], showStatuses);

  const range = h("p.note");
  session.on(["range"], () => {
    const [first, last, every] = session.range;
    const whole = first === 0 && last === session.times.length - 1;
    const stretch = `${clock(session.times[first], 2)} to ${clock(session.times[last], 2)}`;
    show(range, whole ? "The whole video" : stretch, every > 1 && `, one frame in ${every}`);
  });

  const add = (kind, key) =>
    h(
      "button.small",
      { title: `Key: ${key}`, onclick: () => names.addName(session, kind) },
      icon("plus"),
      `New ${names.KIND_WORDS[kind]}`,
    );
  return h(
    ".stack",
    {},
    guide(session),
    h("section", {}, heading("Parts", add("part", "N")), lists.part, empty.part),
    h(
      "section",
      {},
      heading(
        "Landmarks",
        h("button.small.quiet.link", { onclick: () => chooseTemplate(session) }, "Template"),
        add("point", "Shift+N"),
      ),
      lists.point,
      empty.point,
    ),
    h(
      "section",
      {},
      heading("Time range", h("button.small", { onclick: () => editRange(session) }, "Change")),
      range,
    ),
  );
}
