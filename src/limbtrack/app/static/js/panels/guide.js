// The card that says what to do next, and offers what can be done on this frame.
import { h, icon, show, smallButton as button } from "../common/dom.js";
import { figure } from "../common/format.js";
import { clearMark, hide } from "../editor/actions.js";
import { rename, selectNextToMark } from "../editor/names.js";
import { chooseTemplate } from "./templates.js";

function beforeTracking({ names }, kind) {
  if (kind === "part")
    return "Is all of it coloured? Then press New part for the next one, or press Track.";
  if (names.some(({ name, marked, on }) => /wrist|knuckle/i.test(name) && marked.length && !on))
    return "A wrist holds best inside a part. Press New part and mark the hand, then Track.";
  return "If every dot is in its place, press Track. To move one, choose it in the list and click.";
}

/** After the last in the list, back to what is marked, whose advice is to track. */
function skip(session) {
  if (selectNextToMark(session)) return;
  session.select((session.names.findLast((one) => one.marked.length) ?? session.names[0]).name);
}

function afterMarking({ running, paused, pending }) {
  if (running) return "You can look around and correct while tracking runs.";
  if (!pending)
    return "Press Next doubtful to check the tracking. Then go on to Measure or Export.";
  return `Press ${paused ? "Resume" : "Track the rest"}. Only what your marks change is tracked again.`;
}

function step(session) {
  const entry = session.named();
  if (!entry) {
    return [
      "Start here",
      "Click on a body part, such as a hand, or drag a box around it with the Box tool. " +
        "To measure posture, a template shows you which joints to click.",
      button("Use a template", () => chooseTemplate(session)),
    ];
  }
  const { name, kind } = entry;
  if (!entry.marked.length) {
    const later = session.names.slice(session.names.indexOf(entry));
    const waiting = later.filter((one) => !one.marked.length);
    const how =
      kind === "part"
        ? "Click on it, or drag a box around it with the Box tool."
        : `Click ${entry.hint ?? "on it in the picture"}.`;
    return [
      `Mark “${name}”`,
      `${how} If you cannot see it, move to a frame where you can.`,
      session.names.length > 1 && [
        button("Skip", () => skip(session)),
        h("span.note", {}, `${waiting.length} left to mark`),
      ],
    ];
  }

  const hidden = button([icon("hidden"), "It is hidden here"], () => hide(session));
  const clear = button("Remove this mark", () => clearMark(session));
  const sighting = session.sightings[name];
  if (entry.hidden.includes(session.shown)) {
    return [
      `“${name}” is hidden here`,
      "Click on it on the frame where it comes back into view, or let limbtrack look for it.",
      clear,
    ];
  }
  if (entry.marked.includes(session.shown)) {
    const unnamed = /^part \d+$/.test(name);
    return [
      `“${name}” is marked here`,
      session.has_results ? afterMarking(session.tracking) : beforeTracking(session, kind),
      [unnamed && button("Give it a name", () => rename(session)), clear],
    ];
  }
  if (!sighting) {
    const [first, last, every] = session.range;
    const skipped =
      session.shown < first || session.shown > last || (session.shown - first) % every > 0;
    const soon = session.has_results
      ? afterMarking(session.tracking)
      : "Press Track to follow it through the video.";
    return [
      `“${name}” is not tracked here`,
      skipped ? "The time range leaves this frame out." : soon,
      hidden,
    ];
  }
  if (sighting.status === "lost") {
    return [
      `“${name}” is lost here`,
      "If you can see it, click on it. If it really is out of " +
        "sight, a gap is the right answer.",
      hidden,
    ];
  }
  const title = sighting.doubtful
    ? `limbtrack is unsure of “${name}”`
    : `“${name}” is tracked here`;
  return [title, "If it is in the wrong place, click on the right one to correct it.", hidden];
}

/** Which of the doubtful stretches is being looked at, and how long it is. */
function visited({ visit, selected, shown, times }) {
  if (visit?.name !== selected || shown < visit.first || shown > visit.last) return null;
  const seconds = figure(times[visit.last] - times[visit.first]);
  return h("span.note", {}, `${visit.place} of ${visit.count}, ${seconds} s long`);
}

export function guide(session) {
  const card = h(".card.stack.guide");
  let said = "";
  session.on(
    ["names", "selected", "sightings", "shown", "playing", "tracking", "has_results", "visit"],
    () => {
      if (session.playing) return;
      const [title, text, buttons] = step(session);
      const content = [
        h("h3.clip", {}, title),
        h("p", {}, text),
        h(".row", {}, buttons, visited(session)),
      ];
      const saying = content.map((element) => element.textContent).join();
      if (saying !== said) show(card, content);
      said = saying;
    },
  );
  return card;
}
