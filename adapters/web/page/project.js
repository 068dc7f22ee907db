import { ask } from "./api.js";
import { testsChart, tokensChart } from "./charts.js";
import { h, messageOf, toast, update } from "./dom.js";
import { figure, standing, toneOf } from "./labels.js";
import { output, planEntry, versionEntry } from "./timeline.js";

/** @import { PageAction, ProjectView } from "../views.ts" */
/** @import { Part } from "./dom.js" */

const PHASES = ["planning", "coding", "reviewing", "done"];
/** @type {Record<PageAction, string>} */
const ACTION_LABELS = { stop: "Stop", auto: "Try again", allow: "Install", deny: "Do without" };

const charts = h("section", "charts");
const entries = h("ol", "timeline");

/** @param {ProjectView} project @returns {Part[]} */
export function projectParts(project) {
  const { id, request, spending, timeline, status } = project;
  const versions = timeline.filter((entry) => entry.kind === "version");
  const tallies = versions.map(({ tally }) => tally);
  const picture = versions[0]?.outputs.find(({ isPicture }) => isPicture);
  /** @type {Part[]} */
  const figures = [
    [spending, () => tokensChart(spending)],
    [tallies, () => testsChart(versions)],
  ];
  if (picture) {
    const caption = `What version ${project.version} shows`;
    figures.push([
      [id, picture, caption],
      () => h("figure", "card picture", h("figcaption", "", caption), output(id, picture)),
    ]);
  }
  update(charts, figures);
  update(
    entries,
    timeline.map((entry) => [
      [id, entry],
      () => (entry.kind === "plan" ? planEntry(entry) : versionEntry(id, entry, entry === versions[0])),
    ]),
  );
  const tone = toneOf(project);
  return [
    [[id, project.state, project.verdict, project.phase, project.actions, project.hasPage], () => heading(project)],
    [[id, request], () => h("blockquote", "", request)],
    [factsOf(project), () => h("p", "quiet", factsOf(project))],
    [[status, tone], () => h("p", { className: `notice ${tone}`, role: "status" }, status)],
    ["charts", () => charts],
    ["timeline", () => entries],
  ];
}

/** @param {ProjectView} project */
function factsOf({ recipe, platform, creator, spending }) {
  const tokens = spending.reduce((sum, { prompt, completion }) => sum + prompt + completion, 0);
  return `Recipe ${recipe} · ${platform} · started by ${creator} · ${figure(tokens)} tokens`;
}

/** @param {ProjectView} project */
function heading(project) {
  const phases = PHASES.map((phase) => h("li", { ariaCurrent: phase === project.phase ? "step" : null }, phase));
  return h(
    "header",
    "",
    h("a", { href: "#", className: "back" }, "← Projects"),
    h("h1", "", project.name),
    standing(project),
    h("ol", "phases", ...phases),
    ...project.actions.map((action) => actionButton(project.id, action)),
    ...(project.hasPage ? [previewButton(project.id)] : []),
  );
}

/** @param {string} id */
function previewButton(id) {
  const button = h("button", "", "Preview");
  button.onclick = () =>
    ask(`projects/${id}/preview`, { method: "POST" })
      .then(({ url }) => window.open(url, "_blank", "noopener"))
      .catch((error) => toast(messageOf(error)));
  return button;
}

/**
 * @param {string} id
 * @param {PageAction} action
 */
function actionButton(id, action) {
  const button = h("button", action === "stop" ? "danger" : "", ACTION_LABELS[action]);
  button.onclick = async () => {
    button.disabled = true;
    await ask(`projects/${id}/${action}`, { method: "POST" }).catch((error) => toast(messageOf(error)));
    button.disabled = false;
  };
  return button;
}
