import { addressOf } from "./api.js";
import { testsChart, tokensChart } from "./charts.js";
import { comparison, loadDiff } from "./diffs.js";
import { h } from "./dom.js";
import { fold, lazyFold } from "./folds.js";
import { dotted, tallyBadge, time, toneOf, verdictBadge } from "./labels.js";
import { markdown } from "./markdown.js";

/** @import { PlanView, ProjectView, VersionView } from "../views.ts" */
/** @import { Part } from "./dom.js" */

/** The charts, and each plan and version. @param {ProjectView} project @returns {Part[]} */
export function versionsParts(project) {
  const { id, request, recipe, creator, platform, spending, timeline, state, status } = project;
  const versions = timeline.filter((entry) => entry.kind === "version");
  const numbers = versions.map(({ number }) => number);
  const picture = versions[0]?.outputs.find(({ isPicture }) => isPicture);
  const caption = `What version ${project.version} shows`;
  /** @type {(Part | false)[]} */
  const parts = [
    state !== "running" && !!status && ["status", [status, toneOf(project)], () => statusNotice(project)],
    platform !== "web" && ["request", request, () => h("blockquote", { tabIndex: 0 }, request)],
    [
      "charts",
      [spending, versions.map(({ tally }) => tally), picture],
      () =>
        h(
          "section",
          "charts",
          picture && h("figure", "card picture", h("figcaption", "", caption), output(id, picture)),
          testsChart(versions),
          tokensChart(spending),
        ),
    ],
    numbers.length > 1 && ["comparison", numbers, () => comparison(id, numbers)],
    ...timeline.map(
      /** @returns {Part} */ (entry) =>
        entry.kind === "plan"
          ? [`plan ${entry.revision}`, entry, () => planEntry(entry)]
          : [`version ${entry.number}`, entry, () => versionEntry(id, entry, entry === versions[0])],
    ),
    ["origin", "", () => h("p", "quiet", dotted(`Recipe ${recipe}`, platform, `started by ${creator}`))],
  ];
  return parts.filter((part) => part !== false);
}

/** @param {ProjectView} project */
function statusNotice(project) {
  const { status = "", platform } = project;
  const where = platform !== "web" && h("p", "quiet", `Replies and commands go in its own thread (${platform}).`);
  return h("div", `notice ${toneOf(project)}`, markdown(status), where);
}

/** @param {PlanView} plan */
function planEntry({ revision, at, text }) {
  const heading = h("header", "", h("h2", "", `Plan ${revision}`), time(at));
  return h("article", "card", heading, fold("Requirements and interface", markdown(text)));
}

/**
 * @param {string} project
 * @param {VersionView} version
 * @param {boolean} isLatest
 */
function versionEntry(project, version, isLatest) {
  const { number, origin, at, summary, tally, passed, failed, problem, review } = version;
  const heading = h(
    "header",
    "",
    h("h2", "", `Version ${number}`),
    origin !== "coder" && h("span", "badge", origin),
    tally && tallyBadge(tally),
    verdictBadge(review?.verdict),
    time(at),
    h("a", { href: addressOf(`projects/${project}/zips/${number}`), download: "" }, "Download"),
  );
  const failures = failed.map(({ id, error }) => h("li", "fails", id, error && h("pre", "quiet", error)));
  const changes = `projects/${project}/diffs/${number}`;
  return h(
    "article",
    "card",
    heading,
    summary && h("p", "", summary),
    problem && h("pre", "notice warn", problem),
    failures.length > 0 && h("ul", "tests", ...failures),
    lazyFold(changes, ["Changes"], () => loadDiff(changes), isLatest),
    passed.length > 0 && fold("Passing tests", passingTests(passed)),
    version.outputs.length > 0 &&
      fold("Pictures and outputs", h("div", "outputs", ...version.outputs.map((file) => output(project, file)))),
    review && fold("Review", markdown(review.text)),
  );
}

/** @param {string[]} ids */
export function passingTests(ids) {
  const list = h("ul", "tests");
  for (const id of ids) list.append(h("li", "passes", id));
  return list;
}

/**
 * @param {string} project
 * @param {VersionView["outputs"][number]} file
 */
function output(project, { path, hash, isPicture }) {
  const address = addressOf(`projects/${project}/outputs/${hash}`);
  return isPicture
    ? h("a", { href: address, target: "_blank" }, h("img", { src: address, alt: path, loading: "lazy" }))
    : h("a", { href: address, download: "" }, path);
}
