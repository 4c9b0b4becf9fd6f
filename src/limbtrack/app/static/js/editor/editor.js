// The workspace for one video.
import { h } from "../common/dom.js";
import { exportPanel } from "../panels/exports.js";
import { markPanel } from "../panels/marks.js";
import { measurePanel } from "../panels/measures.js";
import { settingsPanel } from "../panels/settings.js";
import { sidePanel } from "../panels/tabs.js";
import { viewPanel } from "../panels/view.js";
import { header } from "./header.js";
import { hintBar } from "./hints.js";
import { editorKeys, listenForKeys } from "./keys.js";
import { toolRail } from "./rail.js";
import { openSession } from "./session.js";
import { createStage } from "./stage.js";
import { timeline } from "./timeline.js";
import { useTools } from "./tools.js";
import { transport } from "./transport.js";

export async function editorScreen(project) {
  const session = await openSession(project);
  const stage = createStage(session);
  useTools(session, stage);
  const help = listenForKeys(editorKeys(session, stage));
  return h(
    ".editor",
    {},
    header(session, help),
    h("main.workbench", {}, toolRail(session), hintBar(session), stage.element),
    sidePanel(session, {
      mark: markPanel,
      view: viewPanel,
      measure: measurePanel,
      export: exportPanel,
      settings: settingsPanel,
    }),
    h("section.time", { "aria-label": "Timeline" }, transport(session), timeline(session)),
  );
}
