// Stands in for `sh -c SCRIPT`.
import { conclude, runStep } from "./steps.mjs";

const TOKEN = /\\.|'[^']*'|"(?:\\.|[^"\\])*"|&&|\|\||\d?>&\d|./gs;
/** Steps that later ones depend on for their folder or variables. */
const SETS_STATE = /^((cd|pushd|export|set|unset|source|trap|eval|\.)\s|\w+=\S*$)/;

/** The parts between `&&`, as far as each can run by itself. */
function stepsOf(tokens) {
  if (tokens.some((token) => /^(\|\||[;&(){`\n#])$/.test(token))) return [tokens.join("")];
  const steps = [""];
  for (const token of tokens) {
    if (token === "&&" && !SETS_STATE.test(steps.at(-1).trim())) steps.push("");
    else steps[steps.length - 1] += token;
  }
  return steps.map((step) => step.trim()).filter(Boolean);
}

const tokens = process.argv[2].match(TOKEN) ?? [];
// What follows `||` must see the true status of a script before it.
const env = tokens.includes("||") ? { npm_config_script_shell: "sh" } : {};
let reasons = "";
for (const step of stepsOf(tokens)) {
  // yarn's own shell knows this word.
  reasons += await runStep(step.replace(/^run /, "yarn run "), { env });
}
conclude(reasons);
