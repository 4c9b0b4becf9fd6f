// What the pointer does on the picture.
import { get, latest } from "../common/api.js";
import { drag, h, icon, show, svg } from "../common/dom.js";
import { toast } from "../common/messages.js";
import { addName } from "./actions.js";

export const TOOLS = {
  click: { label: "Click", key: "C" },
  box: { label: "Box", key: "B" },
  brush: { label: "Brush", key: "R" },
  landmark: { label: "Landmark", key: "L" },
  move: { label: "Move", key: "M" },
};
const SMALLEST_BOX = 5; // CSS pixels
const RING = 11; // CSS pixels
const REST_MS = 350;

export function toolRail(session) {
  const rail = h(".tools", { role: "toolbar", "aria-label": "Tools" });
  const button = ([tool, { label, key }]) =>
    h(
      "button",
      {
        title: `Key: ${key}`,
        "aria-pressed": tool === session.tool,
        onclick: () => session.set({ tool }),
      },
      icon(tool),
      label,
    );
  session.on(["tool"], () => show(rail, Object.entries(TOOLS).map(button)));
  return rail;
}

/** Have the operator click once for each of `prompts`. Resolves to the points, or null. */
export function pickPoints(session, prompts) {
  session.picking?.finish(null);
  return new Promise((resolve) => {
    const finish = (points) => {
      session.set({ picking: null });
      resolve(points);
    };
    session.set({ playing: false, picking: { prompts, points: [], finish } });
  });
}

const path = (points) => `M${points.join("L")}`;

export function useTools(session, stage) {
  const [hovered, dragged, measured, chosen] = [svg("g"), svg("g"), svg("g"), svg("g")];
  stage.overlay.append(chosen, measured, hovered, dragged);
  let pointer = null; // the last event over the picture
  const removes = (event) => session.removing !== (event.shiftKey || event.altKey);
  const radius = () => session.brush / stage.scale();
  const ring = ([cx, cy], r, kind) => svg("circle", { cx, cy, r, class: kind });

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
    show(hovered, svg("path", { d, class: removes(pointer) ? "region removing" : "region" }));
  });

  function hover() {
    if (wantsRegion()) return hoverRegion();
    const brushing = pointer && session.tool === "brush" && !session.picking;
    show(
      hovered,
      brushing && ring(stage.pointAt(pointer), radius(), removes(pointer) ? "removing" : ""),
    );
  }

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

  /** On down the list, past any landmark that was skipped. */
  function selectNextToPlace() {
    const place = session.names.indexOf(session.named());
    const waiting = session.names.slice(place).find((one) => !one.marked.length);
    if (waiting) session.select(waiting.name);
  }

  const uses = {
    click(down, at) {
      // Until the pointer moves again, the region's highlight would only hide the new outline.
      pointer = null;
      hover();
      return markPart("click", { at, coarseness: session.coarseness, remove: removes(down) });
    },

    async box(down, [x0, y0]) {
      let [x1, y1] = [x0, y0];
      const finished = await drag(down, (event) => {
        [x1, y1] = stage.pointAt(event);
        show(dragged, svg("path", { class: "box", d: `M${x0},${y0}H${x1}V${y1}H${x0}Z` }));
      });
      const box = [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
      const side = Math.min(box[2] - box[0], box[3] - box[1]) * stage.scale();
      if (finished && side >= SMALLEST_BOX) return markPart("box", { box, remove: removes(down) });
      show(dragged);
      toast("Hold the button down and drag a box around the part.");
    },

    async brush(down, at) {
      const points = [at];
      const remove = removes(down);
      const style = {
        strokeWidth: 2 * radius(),
        stroke: remove ? "#000" : session.named()?.colour,
      };
      const trace = () =>
        show(dragged, svg("path", { class: "stroke", style, d: path([at, ...points]) }));
      trace();
      const finished = await drag(down, (event) => {
        points.push(stage.pointAt(event));
        trace();
      });
      return finished ? markPart("brush", { points, radius: radius(), remove }) : show(dragged);
    },

    async landmark(down, at) {
      const { frame } = session;
      const follow = (point) => show(dragged, ring((at = point), 5 / stage.scale()));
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
          () => placed.marked.length || selectNextToPlace(),
        );
      } finally {
        show(dragged);
      }
    },
  };

  function pick(at) {
    const { picking } = session;
    const points = [...picking.points, at];
    if (points.length === picking.prompts.length) picking.finish(points);
    else session.set({ picking: { ...picking, points } });
  }

  function showKnownLength() {
    const { scale, plane } = session.tab === "measure" ? session.definitions : {};
    const points = session.picking?.points ?? scale?.points ?? plane?.corners ?? [];
    const line = session.picking && pointer ? [...points, stage.pointAt(pointer)] : points;
    show(
      measured,
      points.map((point) => ring(point, 4 / (stage.scale() || 1), "measure")),
      line.length > 1 &&
        svg("path", { class: "measure", d: path(line) + (line.length > 3 ? "Z" : "") }),
    );
  }

  /** Among many dots, colour alone does not say which one is meant. */
  function ringChosenLandmark() {
    const at = session.sightings[session.selected]?.at;
    const wanted = session.tab === "mark" && !session.playing && session.named()?.kind === "point";
    show(chosen, wanted && at?.[0] != null && ring(at, RING / stage.scale(), "chosen"));
  }

  stage.element.addEventListener("pointerdown", (down) => {
    if (down.button > 0 || (session.tool === "move" && !session.picking)) return stage.pan(down);
    // A mark belongs to the picture that the operator sees, so none is taken while that changes.
    if (session.playing) return session.seek(session.shown);
    if (session.shown !== session.frame) return;
    const at = stage.pointAt(down);
    const mayStartOutside = !session.picking && ["box", "brush"].includes(session.tool);
    if (!stage.holds(at) && !mayStartOutside) return;
    return session.picking ? pick(at) : uses[session.tool](down, at);
  });
  for (const type of ["pointermove", "pointerleave"]) {
    stage.element.addEventListener(type, (event) => {
      pointer = type === "pointermove" && !event.target.closest(".zoom") ? event : null;
      hover();
      showKnownLength();
    });
  }
  // A frame on which the operator comes to rest is segmented before the pointer asks for it.
  let resting;
  session.on(["shown", "playing", "tool"], () => {
    clearTimeout(resting);
    if (session.shown === null || !takesRegions()) return;
    resting = setTimeout(() => takesRegions() && regionAt([0, 0]).catch(() => {}), REST_MS);
  });
  session.on(["tool", "frame", "shown", "playing", "coarseness", "brush", "picking"], hover);
  session.on(["selected", "sightings", "tab", "playing", "scale"], ringChosenLandmark);
  session.on(["picking", "definitions", "tab", "shown", "scale"], showKnownLength);
  session.on(["tool", "picking", "saving"], () => {
    stage.element.dataset.tool = session.picking ? "pick" : session.tool;
    stage.element.classList.toggle("busy", session.saving > 0);
  });
}
