import { ask } from "./api.js";
import { byId, h, keyed, messageOf, redraw, update } from "./dom.js";
import { count, dotted, MONEY_UNIT, money, progressOf, standing } from "./labels.js";
import { previewParts } from "./preview.js";
import { proofParts } from "./proof.js";
import { versionsParts } from "./timeline.js";
import { complain, dismiss } from "./toast.js";
import { turnsParts } from "./turns.js";

/** @import { ProjectView } from "../views.ts" */
/** @import { Part } from "./dom.js" */

/** @type {Record<string, (project: ProjectView) => Part[] | Promise<Part[]>>} */
const PANES = { versions: versionsParts, proof: proofParts, turns: turnsParts, preview: previewParts };
/** @type {Record<string, string>} */
const TITLES = { thread: "Thread", versions: "Versions", proof: "Proof", turns: "Turns", preview: "Preview" };

/** With this much room, the thread stands beside the other views. */
export const wide = matchMedia("(min-width: 1180px)");

const panes = byId("panes", HTMLElement);
/** The panes that have been opened, each with the project as it was then. @type {Map<string, [HTMLElement, string]>} */
const opened = new Map();
let openedFor = "";
/** The state of the project that Stop was last pressed on. */
let stopped = "";

/**
 * Draws all but the thread's content.
 * @param {ProjectView} project
 * @param {string} wanted The view that the address names.
 * @param {boolean} isOnline
 */
export async function showProject(project, wanted, isOnline) {
  const { id, platform, hasPage } = project;
  const isBeside = platform === "web" && wide.matches;
  const hasTab = {
    thread: platform === "web" && !isBeside,
    versions: true,
    proof: true,
    turns: true,
    preview: hasPage,
  };
  const views = Object.entries(hasTab).flatMap(([view, has]) => (has ? view : []));
  const view = views.includes(wanted) ? wanted : (views[0] ?? "");
  const tabs = views.map((each) =>
    keyed(each, h("a", { href: `#${id}/${each}`, ariaCurrent: each === view ? "page" : null }, TITLES[each])),
  );
  redraw(byId("heading", HTMLElement), ...heading(project, isOnline));
  redraw(byId("tabs", HTMLElement), ...tabs);
  byId("shown", HTMLElement).className = isBeside ? "beside" : "";
  for (const part of ["thread", "to-reply"]) byId(part, HTMLElement).hidden = !isBeside && view !== "thread";
  panes.hidden = view === "thread";
  await showPane(project, view, isOnline);
}

/**
 * @param {ProjectView} project
 * @param {string} view
 * @param {boolean} isOnline
 */
async function showPane(project, view, isOnline) {
  if (openedFor !== project.id) {
    panes.replaceChildren();
    opened.clear();
    openedFor = project.id;
  }
  for (const [name, [pane]] of opened) pane.hidden = name !== view;
  const [partsOf, state] = [PANES[view], JSON.stringify(project)];
  const [known, drawnFrom] = opened.get(view) ?? [];
  if (!partsOf || !isOnline || drawnFrom === state) return;
  const pane = known ?? panes.appendChild(h("section", { className: "pane", tabIndex: 0, ariaLabel: TITLES[view] }));
  opened.set(view, [pane, ""]);
  try {
    update(pane, await partsOf(project));
    opened.set(view, [pane, state]);
  } catch (error) {
    update(pane, [["failure", messageOf(error), () => h("p", "notice bad", messageOf(error))]]);
  }
}

/**
 * @param {ProjectView} project
 * @param {boolean} isOnline
 */
function heading(project, isOnline) {
  const { name, state, status, spending, unpriced } = project;
  const tokens = spending.reduce((sum, { prompt, completion }) => sum + prompt + completion, 0);
  const costs = spending.flatMap(({ cost }) => cost ?? []);
  const total = costs.reduce((sum, cost) => sum + cost, 0);
  const cost = costs.length > 0 && `cost ${unpriced.length > 0 ? "at least " : ""}${money(total)}`;
  const activity = state === "running" && isOnline ? status : "";
  return [
    h("a", { href: "#", className: "back", ariaLabel: "All projects" }, "←"),
    h("h1", { title: name }, name),
    stopButton(project, isOnline),
    h(
      "p",
      "facts",
      h("span", { role: "status" }, standing(project, isOnline), activity),
      h(
        "span",
        { className: "quiet", title: cost ? MONEY_UNIT : "" },
        dotted(progressOf(project), count(tokens, "token"), cost),
      ),
    ),
  ];
}

/**
 * It never leaves, so nothing can take its place under a second click.
 * @param {ProjectView} project
 * @param {boolean} isOnline
 */
function stopButton({ id, actions, updatedAt }, isOnline) {
  const ariaDisabled = isOnline && actions.includes("stop") ? null : "true";
  const button = h("button", { className: "danger", value: `${id} ${updatedAt}`, ariaDisabled }, "Stop");
  button.onclick = () => {
    if (button.ariaDisabled || stopped === button.value) return;
    stopped = button.value;
    dismiss();
    ask(`projects/${id}/stop`, { method: "POST" }).catch((error) => {
      stopped = "";
      complain(error);
    });
  };
  return keyed(id, button);
}
