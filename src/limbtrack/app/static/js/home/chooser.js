// The dialog that walks through the folders that the server may read.
import { get, post } from "../common/api.js";
import { dialog } from "../common/dialogs.js";
import { h, icon, iconButton, select, show } from "../common/dom.js";

/** `choose` gets the path of a video, or of a project; if it fails, the dialog says why. */
export function chooseFile(title, choose, { projects = true } = {}) {
  const bar = h(".row");
  const list = h(".entries");
  const problem = h("p.problem", { role: "alert" });
  const explained = (work) => async (argument) => {
    problem.textContent = "";
    await work(argument).catch((error) => (problem.textContent = error.message));
  };

  const take = explained(async (path) => {
    const entries = [...list.children];
    show(list, h("p.soft", {}, "Opening…"));
    await choose(path).catch((error) => {
      show(list, entries);
      throw error;
    });
  });

  let latestVisit = 0;

  /** The old list takes no more clicks, and of several answers only that to the last question counts. */
  const visiting = (ask) =>
    explained(async (path) => {
      const mine = ++latestVisit;
      list.inert = true;
      const folder = await ask(path).finally(() => (list.inert &&= mine !== latestVisit));
      if (mine === latestVisit) showFolder(folder);
    });
  const visit = visiting((path) => get("/api/folders", { path }));
  const allow = visiting(async (path) => {
    const folder = await post("/api/folders", { path });
    if (typed.value === path) typed.value = "";
    return folder;
  });

  function showFolder(folder) {
    const up = iconButton("up", "Up one folder", () => visit(folder.parent));
    up.disabled = !folder.parent;
    const places = [...new Set([folder.path, ...folder.roots])].map((place) => [place, place]);
    const onchange = (event) => visit(event.target.value);
    show(bar, up, select(places, { class: "grow", "aria-label": "Folder", onchange }));
    const entries = folder.entries.filter(({ kind }) => projects || kind !== "project");
    const entry = ({ name, path, kind }) =>
      h(
        `button.${kind}`,
        { onclick: () => (kind === "folder" ? visit : take)(path) },
        icon(kind),
        h("span.grow.clip", {}, name),
        kind === "project" && h("span.note", {}, "project"),
      );
    show(list, entries.map(entry), !entries.length && h("p.soft", {}, "No videos in this folder."));
    if (document.activeElement !== typed) list.querySelector("button")?.focus();
  }

  const typed = h("input.grow", {
    type: "text",
    "aria-label": "Another folder",
    placeholder: "or paste the address of another folder",
    onkeydown: (event) => event.key === "Enter" && allow(typed.value),
  });

  const elsewhere = h(
    ".row",
    {},
    h("button", { onclick: () => allow("~") }, "Look in my home folder"),
    typed,
    h("button", { onclick: () => allow(typed.value) }, "Go"),
  );
  visit();
  return dialog({ title, wide: true, body: [bar, list, elsewhere, problem] });
}
