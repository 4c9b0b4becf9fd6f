// The bar at the top: the project, undo and redo, and tracking.
import { brand, h, icon, iconButton, show } from "../common/dom.js";
import { roughly } from "../common/format.js";
import { toast } from "../common/messages.js";
import { nextDoubt, redo, toggleTracking, undo } from "./actions.js";

export function header(session, help) {
  const saved = h("span.row.note.saved");
  const undoButton = iconButton("undo", "Undo", () => undo(session));
  const redoButton = iconButton("redo", "Redo", () => redo(session));
  session.on(["saving", "unsaved"], () => {
    if (session.unsaved) show(saved, h("span.problem", {}, "The last change was not saved"));
    else show(saved, session.saving ? "Saving…" : [icon("check"), "Saved"]);
  });
  session.on(["undo", "redo"], () => {
    undoButton.disabled = !session.undo;
    redoButton.disabled = !session.redo;
    undoButton.title = `Undo ${session.undo ?? ""}`;
    redoButton.title = `Redo ${session.redo ?? ""}`;
  });
  return h(
    "header.header",
    {},
    brand(),
    h("h1.clip", {}, session.project.name),
    saved,
    h(".grow"),
    undoButton,
    redoButton,
    iconButton("help", "Keyboard help", help),
    trackingControls(session),
  );
}

function trackingControls(session) {
  // These stay in place while the figures change, or a click could fall between two of them.
  const words = h("span.note.figures", { role: "status" });
  const bar = h("progress", { max: 1 });
  const meter = h(".meter", {}, words, bar);
  const main = h("button.primary", { onclick: () => toggleTracking(session) });
  const onclick = () => session.change("tracking/stop");
  const stop = h("button", { onclick }, icon("stop"), "Stop");

  let before = session.tracking;
  session.on(["tracking", "names", "has_results"], () => {
    const { running, paused, pending, done, total, error } = session.tracking;
    meter.hidden = stop.hidden = !running && !paused;
    words.textContent = progressInWords(session.tracking);
    if (total) bar.value = done / total;
    else bar.removeAttribute("value");

    const [picture, label] = mainButton(session);
    if (main.textContent !== label) show(main, icon(picture), label);
    main.classList.toggle("complete", picture === "check");
    main.disabled = !running && !pending;
    main.title = session.names.some((one) => one.marked.length) ? "Key: T" : "Mark something first";

    if (error && error !== before.error) toast(`Tracking stopped. ${error}`, { error: true });
    else if (before.running && !running && !pending && session.has_results) {
      const action = { label: "Check it", run: () => nextDoubt(session, 1) };
      toast("Tracking is finished.", { action });
    }
    before = session.tracking;
  });
  return h(".row.tracking", {}, meter, stop, main);
}

function mainButton({ tracking, has_results }) {
  if (tracking.running) return ["pause", "Pause"];
  if (tracking.paused) return ["play", "Resume"];
  if (!has_results) return ["play", "Track"];
  return tracking.pending ? ["play", "Track the rest"] : ["check", "All tracked"];
}

function progressInWords({ paused, done, total, seconds_left }) {
  const share = `${Math.floor((100 * done) / (total || 1))}%`;
  if (paused) return `Paused at ${share}`;
  if (!done) return "Getting ready…";
  return seconds_left == null
    ? `Tracking: ${share}`
    : `${share} · about ${roughly(seconds_left)} left`;
}
