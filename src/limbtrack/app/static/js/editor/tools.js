// The marks that the pointer makes on the picture.
import { drag, path, ring, show, svg } from "../common/dom.js";
import { toast } from "../common/messages.js";
import { brushRadius, removes, useHover } from "./hover.js";
import { addName, selectNextToMark } from "./names.js";
import { pick, showKnownLength } from "./picking.js";

const SMALLEST_BOX = 5; // CSS pixels, as are the next two
const SHORTEST_SWEEP = 8;
const RING = 11;

export function useTools(session, stage) {
  ringChosenLandmark(session, stage);
  showKnownLength(session, stage);
  const endHover = useHover(session, stage);
  const dragged = stage.layer();

  /** Without a part to add to, the server starts one. */
  async function markPart(action, content) {
    let fresh = false;
    const { frame } = session;
    const edit = () => {
      fresh = session.named()?.kind !== "part";
      return { name: fresh ? null : session.selected, frame, ...content };
    };
    const selectNew = () =>
      fresh && session.select(session.names.findLast((one) => one.kind === "part")?.name ?? null);
    await session.change(`marks/${action}`, edit, selectNew).finally(() => show(dragged));
  }

  const uses = {
    async click(down, at) {
      // Until the pointer moves again, the region's highlight would only hide the new outline.
      endHover();
      const how = { coarseness: session.coarseness, remove: removes(session, down) };
      markPart("click", { at, ...how });
      if (session.clicks_use_model) return;

      const points = [at];
      const isSweep = () =>
        points.some(([x, y]) => Math.hypot(x - at[0], y - at[1]) * session.scale > SHORTEST_SWEEP);
      const finished = await drag(down, (event) => {
        points.push(stage.pointAt(event));
        show(dragged, isSweep() && svg("path", { class: "measure", d: path(points) }));
      });
      return finished && isSweep() ? markPart("sweep", { points, ...how }) : show(dragged);
    },

    async box(down, [x0, y0]) {
      let [x1, y1] = [x0, y0];
      const finished = await drag(down, (event) => {
        [x1, y1] = stage.pointAt(event);
        show(dragged, svg("path", { class: "box", d: `M${x0},${y0}H${x1}V${y1}H${x0}Z` }));
      });
      const box = [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
      const side = Math.min(box[2] - box[0], box[3] - box[1]) * session.scale;
      if (finished && side >= SMALLEST_BOX)
        return markPart("box", { box, remove: removes(session, down) });
      show(dragged);
      toast("Hold the button down and drag a box around the part.");
    },

    async brush(down, at) {
      const points = [at];
      const remove = removes(session, down);
      const style = {
        strokeWidth: 2 * brushRadius(session),
        stroke: remove ? "#000" : session.named()?.colour,
      };
      const trace = () =>
        show(dragged, svg("path", { class: "stroke", style, d: path([at, ...points]) }));
      trace();
      const finished = await drag(down, (event) => {
        points.push(stage.pointAt(event));
        trace();
      });
      return finished
        ? markPart("brush", { points, radius: brushRadius(session), remove })
        : show(dragged);
    },

    async landmark(down, at) {
      const { frame } = session;
      const follow = (point) => show(dragged, ring((at = point), 5 / session.scale));
      follow(at);
      const finished = await drag(down, (event) => follow(stage.pointAt(event)));
      try {
        if (!finished || !stage.holds(at)) return;
        if (session.named()?.kind !== "point" && !(await addName(session, "point"))) return;
        // The name is read at the click's turn, when the click before it has moved the choice on.
        let placed;
        const edit = () => ({ name: (placed = session.named()).name, frame, at });
        await session.change(
          "marks/point",
          edit,
          () => placed.marked.length || selectNextToMark(session),
        );
      } finally {
        show(dragged);
      }
    },
  };

  stage.element.addEventListener("pointerdown", (down) => {
    if (down.button > 0 || (session.tool === "move" && !session.picking)) return stage.pan(down);
    // A mark belongs to the picture that the operator sees, so none is taken while that changes.
    if (session.playing) return session.seek(session.shown);
    if (session.shown !== session.frame) return;
    const at = stage.pointAt(down);
    const mayStartOutside = !session.picking && ["box", "brush"].includes(session.tool);
    if (!stage.holds(at) && !mayStartOutside) return;
    return session.picking ? pick(session, at) : uses[session.tool](down, at);
  });
  session.on(["tool", "picking", "saving"], () => {
    stage.element.dataset.tool = session.picking ? "pick" : session.tool;
    stage.element.classList.toggle("busy", session.saving > 0);
  });
}

/** Among many dots, colour alone does not say which one is meant. */
function ringChosenLandmark(session, stage) {
  const layer = stage.layer();
  session.on(["selected", "sightings", "tab", "playing", "scale"], () => {
    const at = session.sightings[session.selected]?.at;
    const wanted = session.tab === "mark" && !session.playing && session.named()?.kind === "point";
    show(layer, wanted && at?.[0] != null && ring(at, RING / session.scale, "chosen"));
  });
}
