import { byId, h, update } from "./dom.js";
import { dotted, figure, progressOf, standing } from "./labels.js";

/** @import { Overview, ProjectRow } from "../views.ts" */
/** @import { Part } from "./dom.js" */

export const search = byId("search", HTMLInputElement);

/** @param {string} text @returns {Part} */
const note = (text) => ["note", text, () => h("p", "empty", text)];

/**
 * @param {Overview} overview
 * @param {string | undefined} shown
 * @param {boolean} isOnline
 */
export function showList({ projects, more }, shown, isOnline) {
  /** @type {Part[]} */
  const rows = projects.map((project) => {
    const isShown = project.id === shown;
    return [project.id, [project, isShown, isOnline], () => row(project, isShown, isOnline)];
  });
  if (more > 0) rows.push(note(`${figure(more)} older ones can be found by name.`));
  if (rows.length === 0) rows.push(note(search.value ? "No project has that name." : "No project yet."));
  update(byId("projects", HTMLElement), rows);
}

/**
 * @param {ProjectRow} project
 * @param {boolean} isShown
 * @param {boolean} isOnline
 */
function row(project, isShown, isOnline) {
  return h(
    "a",
    { href: `#${project.id}`, ariaCurrent: isShown ? "page" : null },
    h("strong", "", project.name),
    standing(project, isOnline),
    h("span", "quiet", dotted(progressOf(project), project.platform)),
  );
}
