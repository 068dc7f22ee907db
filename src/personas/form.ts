import { scanFences } from "../text/fences.ts";

// What every form of reply shares. Markdown decoration, letter case, a full stop and a full-width colon are ignored.

/** What was read of a reply. A `misfit` says how it departs from its form, and sends it back once. */
export interface Read {
  misfit?: string;
}

/** A line such as `VERDICT: PASS`. */
export interface Keyed {
  /** In lower case. */
  key: string;
  value: string;
}

const KEYED = /^[\s#|+*_`-]{0,12}([a-z][a-z -]{0,20}\d{0,4})[*_` ]{0,4}[:：|](.*)$/i;

export function keyed(line: string): Keyed | undefined {
  const [, key, value = ""] = KEYED.exec(line.trimEnd()) ?? [];
  return key ? { key: key.trim().toLowerCase(), value: value.replace(/^[\s*]+|[\s*|]{1,20}$/g, "") } : undefined;
}

/** Words as they are compared with a keyword. */
export function bare(text: string): string {
  return text
    .replace(/[*_`]/g, "")
    .trim()
    .replace(/[.。]$/, "")
    .toLowerCase();
}

/** What follows a keyword that opens the value, as the reason in `unmet, REASON`. Undefined if it opens otherwise. */
export function after(keyword: string, value: string): string | undefined {
  return new RegExp(`^[*_\`]*${keyword}(?![a-z\\d])[*_\`]*[\\s,.:;，：、。–—-]*(.*)`, "is").exec(value)?.[1];
}

/** Some models put the whole of their reply in one fence. */
export function unfenced(reply: string): string {
  const text = reply.replaceAll("\r", "").trim();
  return /^```(?:markdown|md|text|plaintext)?\n([\s\S]*)\n```$/.exec(text)?.[1]?.trim() ?? text;
}

/** The keyed lines outside code blocks. */
export function keyedLines(text: string): Keyed[] {
  return scanFences(text).flatMap(({ line, role }) => (role === "prose" && keyed(line)) || []);
}

/** The rest of a reply that starts with `ANSWER:`, and so changes nothing. */
export function answerIn(reply: string): string | undefined {
  const [first = "", ...rest] = reply.trim().split("\n");
  const line = keyed(first);
  return line?.key === "answer" ? [line.value, ...rest].join("\n").trim() : undefined;
}
