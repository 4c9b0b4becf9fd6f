// The tabs at the side. A panel is built when it is first opened.
import { h } from "../common/dom.js";
import { sentence } from "../common/format.js";

export function sidePanel(session, builders) {
  const tabs = Object.keys(builders).map((name) => ({
    name,
    button: h("button", { role: "tab", onclick: () => session.set({ tab: name }) }, sentence(name)),
    panel: h(".panel", { role: "tabpanel", "aria-label": sentence(name) }),
  }));
  session.on(["tab"], () => {
    for (const { name, button, panel } of tabs) {
      button.ariaSelected = name === session.tab;
      panel.hidden = name !== session.tab;
      if (!panel.hidden && !panel.firstChild) panel.append(builders[name](session));
    }
  });
  return h(
    "aside.side",
    {},
    h(
      ".tabs",
      { role: "tablist" },
      tabs.map(({ button }) => button),
    ),
    tabs.map(({ panel }) => panel),
  );
}

export const heading = (title, ...buttons) => h(".row", {}, h("h3.grow", {}, title), buttons);
