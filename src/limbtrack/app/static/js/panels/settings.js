// The Settings tab. Changes are a draft, which the stages show at once, until they are applied.
import { get, latest, post } from "../common/api.js";
import { field, h, select, show } from "../common/dom.js";
import { sentence } from "../common/format.js";
import { schemaForm } from "./form.js";

const STAGES = {
  clusters: "Clusters",
  classes: "Soft maps",
  j: "J-image",
  seeds: "Seeds",
  regions: "Regions",
  merged: "Merged",
};
const METHOD_WORDS = {
  fusion: "Standard",
  sam: "For hard footage; slower",
  thesis: "Regions, as in the thesis",
};

export function settingsPanel(session) {
  const url = `${session.project.base}/settings`;
  const [top, form] = [h(".stack"), h(".stack.form")];
  let kept = null; // what the server last said
  let draft = null;
  let latestCheck = 0;

  async function changed() {
    const mine = ++latestCheck;
    const checked = JSON.stringify(await post(`${url}/check`, draft));
    if (mine !== latestCheck) return;
    session.set({ draft: checked === JSON.stringify(kept.values) ? null : checked });
    showTop();
  }

  async function start(values) {
    const open = [...form.querySelectorAll("details[open]")].map((one) => one.dataset.table);
    draft = structuredClone(values);
    // A method's own table comes first, and only when it is chosen. The standard one serves others too.
    const keys = Object.keys(kept.schema.properties).filter((key) => key !== "method");
    const own = keys.filter((key) =>
      [draft.method, kept.schema.properties.method.default].includes(key),
    );
    const tables = [...own, ...keys.filter((key) => !kept.methods.includes(key))];
    show(form, schemaForm(kept.schema, tables, draft, changed));
    form
      .querySelectorAll("details")
      .forEach((one) => (one.open = open.includes(one.dataset.table)));
    await changed();
  }

  function showTop() {
    const methods = kept.methods.map((name) => [
      name,
      `${METHOD_WORDS[name] ?? "For comparison"} (${name})`,
    ]);
    const matches = (name) =>
      JSON.stringify({ ...draft, ...kept.presets[name] }) === JSON.stringify(draft);
    const preset = Object.keys(kept.presets).find(matches) ?? "";
    const presets = Object.keys(kept.presets).map((name) => [name, sentence(name)]);
    const stages = Object.entries({ "": "None", ...STAGES });
    const chooseMethod = ({ target: { value } }) =>
      start({ ...draft, ...kept.presets[value], method: value });
    show(
      top,
      field("Tracking method", select(methods, { value: draft.method, onchange: chooseMethod })),
      h(
        ".row.pair",
        {},
        field(
          "Preset",
          select(preset ? presets : [["", "Your own"], ...presets], {
            value: preset,
            onchange: ({ target }) => start({ ...draft, ...kept.presets[target.value] }),
          }),
        ),
        field(
          "Look at a stage",
          select(stages, {
            value: session.stage,
            onchange: ({ target }) => session.set({ stage: target.value }),
          }),
        ),
      ),
    );
  }

  const load = latest(async () => {
    const before = kept;
    kept = await get(url);
    if (JSON.stringify(before?.values) !== JSON.stringify(kept.values)) await start(kept.values);
  });

  const warning = h("p");
  const apply = h(
    ".card.stack.sticky",
    {},
    warning,
    h(
      ".row",
      {},
      h("button.primary.small", { onclick: () => session.change("settings", draft) }, "Apply"),
      h("button.small", { onclick: () => start(kept.values) }, "Discard"),
    ),
  );
  session.on(["draft", "has_results"], () => {
    apply.hidden = !session.draft;
    warning.textContent = session.has_results
      ? "With new settings, the video has to be tracked again. Your marks stay."
      : "These settings are not in use yet.";
  });
  session.on(["marks_revision"], load);
  session.on(["tab"], () =>
    session.tab === "settings" ? kept && showTop() : session.set({ stage: "" }),
  );
  return h(
    ".stack",
    {},
    h("p.note", {}, "The standard settings suit most videos. You need not change anything here."),
    top,
    form,
    apply,
  );
}
