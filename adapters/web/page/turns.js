import { ask } from "./api.js";
import { h } from "./dom.js";
import { fold } from "./folds.js";
import { capital, count, dotted, figure, MONEY_UNIT, money } from "./labels.js";
import { codeBlock, markdown, table } from "./markdown.js";

/** @import { ProjectView, TranscriptPart, TurnsView } from "../views.ts" */
/** @import { Child, Part } from "./dom.js" */

const TITLES = { instructions: "Instructions", told: "Told", reply: "Reply", call: "Call", result: "Result" };

/** Each persona's latest transcript, and the calls. @param {ProjectView} project @returns {Promise<Part[]>} */
export async function turnsParts({ id, unpriced }) {
  /** @type {TurnsView} */
  const { calls, more, transcripts } = await ask(`projects/${id}/turns`);
  if (calls.length === 0) return [["none", "", () => h("p", "empty", "No model has answered yet.")]];
  const turns = transcripts.map(({ persona, parts }, index) => {
    const ordinal = transcripts.slice(0, index).filter((other) => other.persona === persona).length;
    const title = `The ${capital(persona)}'s ${ordinal > 0 ? `turn ${ordinal + 1} of that step` : "latest turn"}`;
    const draw = () => h("section", "card", h("h2", "", title), ...parts.map(transcriptPart));
    return /** @type {Part} */ ([title, parts, draw]);
  });
  return [["calls", calls, () => callsCard(calls, more, unpriced)], ...turns.reverse()];
}

/** @param {TranscriptPart} part */
function transcriptPart({ kind, tool, text }) {
  const body = kind === "reply" ? markdown(text) : codeBlock(kind === "call" ? readable(text) : text);
  return fold(tool ? `Call: ${tool}` : TITLES[kind], body, kind !== "instructions" && kind !== "told");
}

/** A call's arguments, with their lines unescaped. A model may send anything. @param {string} json */
function readable(json) {
  try {
    const entries = Object.entries(JSON.parse(json));
    return entries
      .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`)
      .join("\n");
  } catch {
    return json;
  }
}

/**
 * @param {TurnsView["calls"]} calls
 * @param {number} more
 * @param {string[]} unpriced
 */
function callsCard(calls, more, unpriced) {
  const isPriced = calls.some(({ cost }) => cost !== undefined);
  const header = ["Persona", "In", "Out", ...(isPriced ? ["Cost"] : []), "Seconds"];
  const rows = calls.map(({ persona, model, prompt, completion, ms, cost, ending }) => [
    [capital(persona), " ", h("span", "quiet", dotted(model, ending !== "complete" && ending))],
    figure(prompt),
    figure(completion),
    ...(isPriced ? [cost === undefined ? "–" : money(cost)] : []),
    (ms / 1000).toFixed(1),
  ]);
  const cells = (/** @type {(string | Child[])[]} */ row) => row.map((cell) => [cell].flat());
  return h(
    "section",
    "card calls",
    h("h2", "", "Calls to models"),
    table(cells(header), rows.reverse().map(cells)),
    more > 0 && h("p", "quiet", `The trace has ${count(more, "earlier call")}.`),
    isPriced && h("p", "quiet", MONEY_UNIT),
    isPriced && unpriced.length > 0 && h("p", "quiet", `THREADSMITH_PRICES has no price for ${unpriced.join(", ")}.`),
  );
}
