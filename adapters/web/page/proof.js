import { ask } from "./api.js";
import { h, keyed } from "./dom.js";
import { fileText, fold, lazyFold } from "./folds.js";
import { capital, count, figure } from "./labels.js";
import { codeBlock, markdown } from "./markdown.js";
import { passingTests } from "./timeline.js";

/** @import { ProjectView, ProofView } from "../views.ts" */
/** @import { Child, Part } from "./dom.js" */

const NOT_YET = "That comes once the tests pass, before the review.";
const COVERAGE = { tested: "with a test", untested: "not tested", unknown: "test unknown" };

/** What the verdict rests on. @param {ProjectView} project @returns {Promise<Part[]>} */
export async function proofParts({ id, timeline }) {
  /** @type {ProofView} */
  const proof = await ask(`projects/${id}/proof`);
  const plan = timeline.find((entry) => entry.kind === "plan")?.text;
  /** @type {[string, Child[]][]} */
  const cards = [
    [proof.version ? `Tests of version ${proof.version}` : "Tests", tests(proof, plan)],
    ["Shown changes", changes(proof)],
    ["Planted faults", faults(proof)],
    ["Control run", control(proof)],
    ["Test sources", sources(id, proof)],
  ];
  return cards.map(([title, body], index) => [
    `card ${index}`,
    [proof, plan],
    () => h("section", "card", h("h2", "", title), ...body),
  ]);
}

/**
 * @param {string} tone
 * @param {string} text
 */
const badge = (tone, text) => h("span", `badge ${tone}`, text);

/**
 * @param {ProofView} proof
 * @param {string | undefined} plan
 */
function tests({ tally, marks, caveats }, plan) {
  const rows = marks.map(({ id, met, coverage }) =>
    h(
      "li",
      "",
      `${id.startsWith("R") ? "Requirement" : "Note"} ${id.slice(1)}`,
      badge(met ? "good" : "bad", met ? "met" : "unmet"),
      badge(coverage === "tested" ? "good" : "warn", COVERAGE[coverage]),
    ),
  );
  return [
    h("p", "", `${capital(tally)}.`),
    rows.length > 0 && h("ul", "marks", ...rows),
    rows.length > 0 && plan && fold("The requirements", markdown(plan)),
    ...caveats.map((caveat) => h("div", "notice warn", markdown(caveat))),
  ];
}

/** @param {ProofView} proof */
function changes({ changes }) {
  const entries = changes.map(({ about, tests }) =>
    keyed(
      about,
      h(
        "div",
        "",
        h("p", "", tests.length > 0 ? badge("good", "shown") : badge("warn", "not shown"), ` ${about}`),
        tests.length > 0 && fold(count(tests.length, "test"), passingTests(tests), tests.length <= 5),
      ),
    ),
  );
  return [
    h("p", "quiet", "A change is shown when a locked test fails on the version before it, and passes now."),
    ...(entries.length > 0 ? entries : [h("p", "", "No change to an earlier version has been asked for.")]),
  ];
}

/** @param {ProofView} proof */
function faults({ trial }) {
  const about = h("p", "quiet", "Small faults go into the changed lines, one at a time. A good test then fails.");
  if (!trial) return [about, h("p", "", NOT_YET)];
  const { caught, survivors, untried } = trial;
  const planted = caught + survivors.length;
  const tally = planted > 0 ? `The tests caught ${caught} of ${count(planted, "planted fault")}.` : "None was planted.";
  return [
    about,
    h("p", "", tally, untried > 0 && ` There was no time for ${untried} more.`),
    ...survivors.map(({ path, line, was, now }) =>
      h(
        "div",
        "survivor",
        h("p", "", badge("warn", "survived"), ` ${path}:${line}`),
        codeBlock(`- ${was}\n+ ${now}`, "diff"),
      ),
    ),
  ];
}

/** @param {ProofView} proof */
function control({ trial }) {
  const result = trial?.isControlled
    ? [badge("good", "checked"), " The tally above includes its result."]
    : [badge("warn", "not checked"), " No control run could check these tests."];
  return [
    h(
      "p",
      "quiet",
      "The tests run once more, rigged so that they must fail. If one still passes, it proves nothing, and is counted as failed.",
    ),
    h("p", "", ...(trial ? result : [NOT_YET])),
  ];
}

/**
 * @param {string} project
 * @param {ProofView} proof
 */
function sources(project, { sources, more }) {
  const folds = sources.map(({ path, hash, owner, isHeld }) => {
    const title = [
      path,
      " ",
      isHeld && badge("", "held back from the Coder"),
      owner === "manager" && badge("", "yours"),
    ];
    return lazyFold(`${path} ${hash}`, title, () => fileText(`projects/${project}/tests/${hash}`));
  });
  return [
    ...(folds.length > 0 ? folds : [h("p", "", "There are no tests yet.")]),
    more > 0 && h("p", "quiet", `The zip has ${figure(more)} more.`),
  ];
}
