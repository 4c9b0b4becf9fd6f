// What a click would take: the region under the pointer, or the brush's circle.
import { get, latest } from "../common/api.js";
import { path, ring, show, svg } from "../common/dom.js";

const REST_MS = 350;

export const removes = (session, event) => session.removing !== (event.shiftKey || event.altKey);
export const brushRadius = (session) => session.brush / session.scale;

/** Returns the function that takes it away until the pointer next moves. */
export function useHover(session, stage) {
  const hovered = stage.layer();
  let pointer = null; // the last event over the picture

  function takesRegions() {
    const { tool, picking, playing, clicks_use_model, shown, frame } = session;
    return shown === frame && tool === "click" && !picking && !playing && !clicks_use_model;
  }
  const wantsRegion = () => takesRegions() && pointer && stage.holds(stage.pointAt(pointer));

  async function regionAt([x, y]) {
    const { frame, coarseness, project } = session;
    const slow = setTimeout(() => session.set({ preparing: true }), 1000);
    return get(`${project.base}/frames/${frame}/region`, { x, y, coarseness }).finally(() => {
      clearTimeout(slow);
      session.set({ preparing: false });
    });
  }

  const hoverRegion = latest(async () => {
    if (!wantsRegion()) return;
    const { frame } = session;
    const { outline } = await regionAt(stage.pointAt(pointer));
    if (!wantsRegion() || frame !== session.frame) return;
    const d = outline.map((loop) => `${path(loop)}Z`).join("");
    show(
      hovered,
      svg("path", { d, class: removes(session, pointer) ? "region removing" : "region" }),
    );
  });

  function hover() {
    if (wantsRegion()) return hoverRegion();
    const brushing = pointer && session.tool === "brush" && !session.picking;
    show(
      hovered,
      brushing &&
        ring(
          stage.pointAt(pointer),
          brushRadius(session),
          removes(session, pointer) ? "removing" : "",
        ),
    );
  }

  function follow(event) {
    pointer = event;
    hover();
  }
  stage.onPointer((event) => follow(event?.buttons && session.tool === "click" ? null : event));

  // A frame on which the operator comes to rest is segmented before the pointer asks for it.
  let resting;
  session.on(["shown", "playing", "tool"], () => {
    clearTimeout(resting);
    if (session.shown === null || !takesRegions()) return;
    resting = setTimeout(() => takesRegions() && regionAt([0, 0]).catch(() => {}), REST_MS);
  });
  session.on(["tool", "frame", "shown", "playing", "coarseness", "brush", "picking"], hover);
  return () => follow(null);
}
