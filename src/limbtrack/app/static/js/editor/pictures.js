// Fetching frames by number. The server draws the parts on them.
import { latest, request, sleep } from "../common/api.js";

// A pause in scrubbing this long starts the search for the exact frame.
const REST_MS = 90;

/** Resolves to null where a camera has no such frame. */
export async function fetchPicture(url, query) {
  const response = await request(url, query);
  if (response.status === 204) return null;
  return {
    bitmap: await createImageBitmap(await response.blob()),
    frame: Number(response.headers.get("X-Frame")),
    sightings: JSON.parse(response.headers.get("X-Sightings")),
  };
}

export function paint(canvas, bitmap) {
  canvas.width = bitmap.width;
  canvas.height = bitmap.height;
  canvas.getContext("2d").drawImage(bitmap, 0, 0);
  bitmap.close();
}

/**
 * Returns a function that brings the picture up to date. After a far jump, the nearest key frame
 * stands in until the exact one is decoded.
 */
export function pictureLoader(session, widthWanted, onPicture) {
  const load = (frame, quick) =>
    fetchPicture(`${session.project.base}/frames/${frame}`, {
      width: widthWanted(),
      stage: session.stage || null,
      settings: session.stage ? session.draft : null,
      quick: quick && !session.stage,
    });
  let turn = 0;

  // One step on is usually followed by another, whose picture is fetched meanwhile.
  let ahead = {};
  const keyOf = (frame) =>
    JSON.stringify([
      frame,
      widthWanted(),
      session.view,
      session.stage,
      session.marks_revision,
      session.results_revision,
    ]);
  function fetchAhead(frame) {
    if (session.stage || frame >= session.times.length) return;
    ahead = { key: keyOf(frame), picture: load(frame, false).catch(() => null) };
  }

  const refine = latest(async () => {
    const [frame, mine] = [session.frame, turn];
    if (session.shown === frame) return;
    const picture = await load(frame, false);
    if (mine === turn) onPicture(picture);
  });

  return latest(async () => {
    const [frame, mine] = [session.frame, ++turn];
    const [step, fetched] = [frame - session.shown, ahead.key === keyOf(frame) && ahead.picture];
    ahead = {};
    const picture = (await fetched) || (await load(frame, !session.playing));
    onPicture(picture);
    if (step === 1 && session.frame === frame) fetchAhead(frame + 1);
    if (picture.frame === frame) return;
    const rested = session.scrubbing ? sleep(REST_MS) : Promise.resolve();
    rested.then(() => mine === turn && frame === session.frame && refine());
  });
}
