import { h } from "./dom.js";

/** @import { ProjectRow, Tally } from "../views.ts" */

/** @type {Record<string, string>} */
const TONES = { PASS: "good", PARTIAL: "warn", UNVERIFIED: "warn", FAIL: "bad", BLOCKED: "bad" };
const STATE_TONES = { running: "busy", failed: "bad", stopped: "warn", asking: "warn" };

/** @param {number} amount */
export const figure = (amount) => amount.toLocaleString("en");

/**
 * @param {number} amount
 * @param {string} noun
 */
export const count = (amount, noun) => `${figure(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/** The setting names no currency, so the page cannot. */
export const MONEY_UNIT = "Costs are in the currency of your THREADSMITH_PRICES.";

/** @param {number} amount */
export const money = (amount) => amount.toFixed(amount < 1 ? 4 : 2);

/** @param {string} word */
export const capital = (word) => word.charAt(0).toUpperCase() + word.slice(1);

/** @param {(string | false | undefined | 0)[]} parts */
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

/** @param {number} at */
export const time = (at) =>
  h(
    "time",
    "quiet",
    new Date(at).toLocaleString([], { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" }),
  );

/** @param {string | undefined} verdict */
export const verdictBadge = (verdict) => verdict && h("span", `badge ${TONES[verdict]}`, verdict);

/** @param {Tally} tally */
export const tallyBadge = ({ passed, failed }) =>
  passed + failed > 0 && h("span", `badge ${failed ? "bad" : "good"}`, `${passed} of ${passed + failed} tests pass`);

/** @param {ProjectRow} project */
export const toneOf = ({ state, verdict = "" }) => (state ? STATE_TONES[state] : (TONES[verdict] ?? ""));

/**
 * The state of its turn, or at rest its verdict. With no server, nobody knows whether it still runs.
 * @param {ProjectRow} project
 * @param {boolean} isOnline
 */
export function standing(project, isOnline) {
  if (project.state === "running" && !isOnline) return h("span", "badge", "unknown");
  return project.state ? h("span", `badge ${toneOf(project)}`, project.state) : verdictBadge(project.verdict);
}

/** Its phase and version. One that has come to a halt is in no phase. @param {ProjectRow} project */
export function progressOf({ state, verdict, phase, version, isBest }) {
  const isHalted = state ? state !== "running" : verdict === "BLOCKED";
  // A reply to a finished project is worked on before its phase changes.
  const isOutdated = isHalted || (state === "running" && phase === "done");
  return dotted(!isOutdated && phase, version && `${isBest ? "best is " : ""}v${version}`);
}
