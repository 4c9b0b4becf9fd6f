// The Export tab. The server makes a file in the project's folder, and the browser downloads it.
import { h, icon, iconButton, show } from "../common/dom.js";
import { toast } from "../common/messages.js";

const GROUPS = {
  "To read and share": {
    report: ["Report", "Plots, tables and pictures, ready to print."],
    overlay: ["Video with the parts", "Drawn as in the View tab, with sound."],
    silhouettes: [
      "Video of shapes only",
      "No picture and no sound, for sharing footage of children.",
    ],
  },
  "For spreadsheets": {
    measures: ["Measures", "Angles, distances and speeds on each frame."],
    tracks: ["Positions", "Where each part and landmark is."],
  },
  "For other programs": {
    trc: ["TRC", "Landmarks for OpenSim."],
    mot: ["MOT", "Angles for OpenSim."],
    c3d: ["C3D", "For gait and biomechanics software."],
    dlc: ["DeepLabCut CSV", "Also read by movement."],
    masks: ["Masks", "A PNG picture for each frame, zipped."],
    coco: ["COCO", "Masks as JSON."],
    marks: ["Marks", "Your marks, as marks.json, zipped."],
  },
};

/** What the user has to do before this kind can be made. */
function lacking(session, kind) {
  const { scale, plane } = session.definitions;
  const hasScale = scale || plane || session.project.cameras;
  if (["trc", "c3d"].includes(kind) && !hasScale) return "First give a scale in the Measure tab.";
  const hasAngle = session.measures.some((one) => one.is_angle && !one.missing.length);
  return kind === "mot" && !hasAngle ? "First add an angle in the Measure tab." : "";
}

export function exportRow(session, kind, [title, text] = GROUPS["To read and share"][kind]) {
  const url = `${session.project.base}/exports/${kind}`;
  const [buttons, bar, problem] = [
    h(".row"),
    h("progress", { max: 1 }),
    h("p.problem", { role: "alert" }),
  ];
  const note = h("span.note");
  let asked = false; // only the tab that asked for a file downloads it

  const make = h(
    "button.small",
    {
      "aria-label": `Download: ${title}`,
      onclick: () => session.change(`exports/${kind}`, {}, () => (asked = true)).then(update),
    },
    icon("download"),
    "Download",
  );
  const cancel = iconButton("close", "Cancel", () => session.change("exports/cancel"), "small");
  const open = h("a.button.small.primary", { href: `${url}?show=true`, target: "_blank" }, "Open");

  function update() {
    const { running, finished, done, total, error, kind: current } = session.exporting;
    const mine = current === kind;
    bar.hidden = !(mine && running);
    if (total) bar.value = done / total;
    else bar.removeAttribute("value");
    problem.textContent = (mine && error) || "";
    const marked = session.names.some((one) => one.marked.length);
    const advice = lacking(session, kind);
    note.textContent = `${text} ${advice}`;
    make.disabled = running || advice || !(kind === "marks" ? marked : session.has_results);
    const wanted =
      mine && running ? [cancel] : [mine && finished && kind === "report" && open, make];
    if (wanted.find(Boolean) !== buttons.firstChild) show(buttons, wanted);
    if (!asked || running) return;
    asked = false;
    if (!mine || !finished) return;
    h("a", { href: url, download: "" }).click();
    toast(`“${title}” is in your downloads.`);
  }

  session.on(["exporting", "has_results", "names", "measures", "definitions"], update);
  return h(".export", {}, h("strong", {}, title), buttons, note, bar, problem);
}

/** A card that shows while results are out of date, or says `atFirst` while there are none. */
export function caution(session, atFirst = "") {
  const card = h("p.card");
  session.on(["has_results", "tracking"], () => {
    card.hidden = session.has_results ? !session.tracking?.pending : !atFirst;
    card.textContent = session.has_results
      ? "Tracking is not finished, so results have gaps or lack your last corrections."
      : atFirst;
  });
  return card;
}

/** Rows for all kinds, or for those of `kinds`. */
export function exportPanel(session, kinds) {
  const atFirst = "Mark and track something first. Then you can download the results here.";
  const group = ([title, entries]) =>
    h(
      "section",
      {},
      h("h3.soft", {}, title),
      Object.entries(entries)
        .filter(([kind]) => kinds?.includes(kind) ?? true)
        .map(([kind, words]) => exportRow(session, kind, words)),
    );
  return h(".stack", {}, caution(session, atFirst), Object.entries(GROUPS).map(group));
}
