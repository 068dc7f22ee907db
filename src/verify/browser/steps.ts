import { Refusal } from "../../errors.ts";
import { code } from "../../text/markdown.ts";

/** One step of `play`. `typed` is how it was written. */
export type PlayStep = { typed: string } & (
  | { kind: "click" | "open"; target: string }
  | { kind: "type"; target: string; text: string }
  | { kind: "key"; key: string }
  | { kind: "hold"; key: string; seconds: number }
  | { kind: "wait"; seconds: number }
);

const MOST = { steps: 20, seconds: 20 };
const FORMS =
  "The steps are `click TARGET`, `type TARGET TEXT`, `key NAME`, `hold NAME SECONDS`, `wait SECONDS` and `open PATH`, with `;` between them.";
const NAMED_KEYS =
  "Space Enter Escape Tab Backspace Delete Home End Shift Control Alt ArrowLeft ArrowRight ArrowUp ArrowDown".split(
    " ",
  );
const SHORT: Record<string, string> = { esc: "Escape", return: "Enter", ctrl: "Control" };

const unquoted = (text: string) => text.replace(/^"(.*)"$/, "$1");

function keyOf(typed: string): string | undefined {
  const parts = typed.split(/(?<=.)\+/).map((part) => {
    const name = part.toLowerCase();
    if (/^(.|f\d\d?)$/.test(name)) return part.length === 1 ? part : part.toUpperCase();
    return NAMED_KEYS.find((key) => [name, `arrow${name}`].includes(key.toLowerCase()) || key === SHORT[name]);
  });
  return parts.includes(undefined) ? undefined : parts.join("+");
}

function readStep(typed: string): PlayStep | undefined {
  const [, verb = "", rest = ""] = /^(\w+) +(\S.*)$/.exec(typed) ?? [];
  const [, first = "", second = ""] = /^("[^"]*"|\S+)(?: +(\S.*))?$/.exec(rest) ?? [];
  const secondsIn = (text: string) => Number(/^(\d+(?:\.\d+)?) ?s?$/.exec(text)?.[1]);
  const [kind, key] = [verb.toLowerCase(), keyOf(first)];
  if (kind === "click" || kind === "open") return { typed, kind, target: unquoted(rest) };
  if (kind === "type") return { typed, kind, target: unquoted(first), text: unquoted(second) };
  if (kind === "key" && key && !second) return { typed, kind, key };
  if (kind === "hold" && key && secondsIn(second) > 0) return { typed, kind, key, seconds: secondsIn(second) };
  return kind === "wait" && secondsIn(rest) > 0 ? { typed, kind, seconds: secondsIn(rest) } : undefined;
}

/** With no steps, it is watched for a moment. Throws a Refusal that names the step at fault. */
export function readSteps(line: string): PlayStep[] {
  const typed =
    line
      .replace(/[“”]/g, '"')
      .match(/(?:"[^"\n]*"|[^;\n])+/g)
      ?.map((step) => step.trim())
      .filter(Boolean) ?? [];
  if (typed.length > MOST.steps) throw new Refusal(`That is more than ${MOST.steps} steps.`);
  const steps = (typed.length > 0 ? typed : ["wait 3"]).map((step) => {
    const read = step.length <= 200 ? readStep(step) : undefined;
    if (!read) throw new Refusal(`I cannot do ${code(step.slice(0, 80))}. ${FORMS}`);
    return read;
  });
  const seconds = steps.reduce((sum, step) => sum + ("seconds" in step ? step.seconds : 0), 0);
  if (seconds > MOST.seconds) throw new Refusal(`The steps may wait ${MOST.seconds} seconds in all.`);
  return steps;
}
