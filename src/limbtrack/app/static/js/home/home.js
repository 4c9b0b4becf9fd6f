// The first screen, and the one for a project that cannot be opened.
import { get, post } from "../common/api.js";
import { brand, h, icon } from "../common/dom.js";
import { chooseFile } from "./chooser.js";

const STEPS = [
  ["click", "1. Mark", "Click the head, an arm or a hand on one picture, and give it a name."],
  ["play", "2. Track", "limbtrack follows it through the video, and shows where it was unsure."],
  ["chart", "3. Measure", "Get angles, distances and a report that you can print."],
];

const goTo = (id) => location.assign(`/?project=${id}`);

async function open(path) {
  goTo((await post("/api/open", { path })).id);
}

export async function homeScreen() {
  const { recent } = await get("/api/recent");
  const choose = () => chooseFile("Choose a video or a project", open);
  const entry = ({ id, name, folder }) =>
    h(
      "button.project",
      { onclick: () => goTo(id) },
      icon("project"),
      h("span.grow.clip", {}, name),
      h("span.note.clip", {}, folder),
    );
  return h(
    "main.home",
    {},
    brand(),
    h(
      ".welcome",
      {},
      h("h1", {}, "See how someone moves"),
      h(
        "p",
        {},
        "Measure posture and movement in an ordinary video, with no markers or special " +
          "cameras. Your recordings never leave this computer.",
      ),
      h("button.primary.large", { onclick: choose }, icon("video"), "Choose a video"),
    ),
    recent.length > 0 &&
      h("section.stack", {}, h("h2", {}, "Recent projects"), h(".entries", {}, recent.map(entry))),
    h(
      "ol.steps",
      {},
      STEPS.map(([picture, title, text]) =>
        h("li", {}, icon(picture), h("h3", {}, title), h("p.soft", {}, text)),
      ),
    ),
  );
}

/** With `project`, the trouble is its video, and the user can show where that is now. */
export function problemScreen(problem, project) {
  const relocate = async (path) => {
    await post(`${project.base}/video`, { path });
    location.reload();
  };
  const find = () => chooseFile(`Find ${project.video_name}`, relocate, { projects: false });
  return h(
    "main.home",
    {},
    brand(),
    h(
      ".welcome",
      {},
      h("h1", {}, project ? `Where is ${project.video_name}?` : "This project cannot be opened"),
      project &&
        h(
          "p",
          {},
          "Your marks and tracks are safe. Show limbtrack where the video is " +
            "now, and carry on where you left off.",
        ),
      h("p", { role: "alert" }, problem),
      h(
        ".row",
        {},
        project && h("button.primary.large", { onclick: find }, icon("video"), "Find the video"),
        h("button.large", { onclick: () => location.assign("/") }, "All projects"),
      ),
    ),
  );
}
