import { addressOf, ask } from "./api.js";
import { h, messageOf } from "./dom.js";
import { tallyBadge, time, verdictBadge } from "./labels.js";

/** @import { DiffView, PlanView, VersionView } from "../views.ts" */
/** @import { Child } from "./dom.js" */

/** @param {PlanView} plan */
export function planEntry({ revision, at, text }) {
  const heading = h("header", "", h("h3", "", `Plan ${revision}`), time(at));
  return h("li", "card", heading, fold("Requirements and interface", h("pre", "prose", text)));
}

/**
 * @param {string} project
 * @param {VersionView} version
 * @param {boolean} isLatest
 */
export function versionEntry(project, version, isLatest) {
  const { number, origin, at, summary, tally, passed, failed, problem, review } = version;
  const heading = h(
    "header",
    "",
    h("h3", "", `Version ${number}`),
    origin !== "coder" && h("span", "badge", origin),
    tally && tallyBadge(tally),
    verdictBadge(review?.verdict),
    time(at),
    h("a", { href: addressOf(`projects/${project}/zips/${number}`), download: "" }, "Download"),
  );
  const failures = failed.map(({ id, error }) => h("li", "fails", id, error && h("pre", "quiet", error)));
  const tone = failed.length > 0 || problem ? "warn" : passed.length > 0 ? "good" : "";
  return h(
    "li",
    `card ${tone}`,
    heading,
    summary && h("p", "", summary),
    problem && h("pre", "notice warn", problem),
    failures.length > 0 && h("ul", "tests", ...failures),
    changes(`projects/${project}/diffs/${number}`, isLatest),
    passed.length > 0 && fold("Passing tests", h("ul", "tests", ...passed.map((id) => h("li", "passes", id)))),
    version.outputs.length > 0 &&
      fold("Pictures and outputs", h("div", "outputs", ...version.outputs.map((file) => output(project, file)))),
    review && fold("Review", h("pre", "prose", review.text)),
  );
}

/**
 * @param {string} project
 * @param {VersionView["outputs"][number]} file
 */
export function output(project, { path, hash, isPicture }) {
  const address = addressOf(`projects/${project}/outputs/${hash}`);
  return isPicture
    ? h("a", { href: address, target: "_blank" }, h("img", { src: address, alt: path, loading: "lazy" }))
    : h("a", { href: address, download: "" }, path);
}

/**
 * @param {string} title
 * @param {Child} [content]
 */
function fold(title, content) {
  return h("details", "", h("summary", "", title), content);
}

/**
 * The diff is fetched when it is opened.
 * @param {string} path
 * @param {boolean} open
 */
function changes(path, open) {
  const body = h("div", "");
  const details = Object.assign(fold("Changes", body), { open });
  details.ontoggle = async () => {
    if (!details.open || body.querySelector(".diff")) return;
    try {
      /** @type {DiffView[]} */
      const files = await ask(path);
      body.replaceChildren(...(files.length > 0 ? files.map(fileDiff) : [h("p", "quiet", "No file changed.")]));
    } catch (error) {
      body.replaceChildren(h("p", "notice bad", messageOf(error)));
    }
  };
  return details;
}

/** @param {DiffView} diff */
function fileDiff({ path, added, removed, lines }) {
  const counts = [h("span", "tally good", `+${added}`), h("span", "tally bad", `−${removed}`)];
  const rows = lines.map(({ kind, number, text }) =>
    h("div", kind, h("span", "", number?.toString()), h("code", "", text)),
  );
  return h("section", "diff", h("header", "", h("span", "", path), ...counts), h("div", "lines", ...rows));
}
