// Chooses the screen: home, a project's editor, or several cameras.
import { get } from "./common/api.js";
import { reportErrors } from "./common/messages.js";
import { homeScreen, problemScreen } from "./home/home.js";

async function screenFor(id) {
  if (!id) return homeScreen();
  const base = `/api/projects/${encodeURIComponent(id)}`;
  const project = { id, base, ...(await get(base)) };
  document.title = `${project.name} – limbtrack`;
  if (project.problem) return problemScreen(project.problem, project);
  if (project.cameras) return (await import("./cameras/rig.js")).rigScreen(project);
  return (await import("./editor/editor.js")).editorScreen(project);
}

reportErrors();

// The cookie holds the token from here on, so it need not show in the address bar.
const address = new URL(location);
address.searchParams.delete("token");
history.replaceState(null, "", address);

const screen = await screenFor(address.searchParams.get("project")).catch((error) =>
  problemScreen(error.message),
);
document.getElementById("app").replaceChildren(screen);
