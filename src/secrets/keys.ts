import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import type { SecretLintRuleContext, SecretLintSourceCode } from "@secretlint/types";
import { type SecretSpan, spansOf, windowsOf } from "./spans.ts";

/** These report a whole file, key or address where only a part is secret, or let a comment switch the others off. */
const UNUSED_RULES = /gcp|privatekey|basicauth|connection-string|filter-comments/;

/** Keys that secretlint does not know, or knows only at one length. */
const SHAPES = [
  /\b(?:xox[abeprs]-\d|xapp-\d|glpat-|AIza|github_pat_)[\w-]{10,300}/dg,
  /\b[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,100}/dg, // Discord
  /(?<!\d)\d{8,10}:AA[\w-]{30,40}/dg, // Telegram
  /\b(?:AKIA|ASIA)[A-Z\d]{16}\b/dg,
  /(?<![\w-])eyJ[\w-]{10,4000}\.eyJ[\w-]{10,4000}\.[\w-]{10,4000}/dg, // JSON web tokens
  /\/api\/webhooks\/\d{1,24}\/([\w-]{20,200})/dg,
];
/** Names in code begin like this too, but are made of short words. */
const PREFIXED = /\b(?:[sr]k[-_]|gh[pousr]_|hf_|npm_|gsk_|xox[abeprs]-)[\w-]{20,300}/dg;
const UNBROKEN = /[a-z\d]{20}/i;

const KEY_HEADING = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----/g;
/** A line of the key, after a line break as a file, a JSON string or joined strings in code have it. */
const KEY_LINE = /(?:[\s"'`+,]|\\+[nr]|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{1,80}){1,80}([\w+/=]{4,4000})/dy;
const SHORTEST_LINE = 20;
const KEY_ENDING = /^.{0,20}-----END/s;

/** What is a key or a token by its own shape, wherever it stands. */
export function findKeys(text: string): SecretSpan[] {
  const spans: SecretSpan[] = [];
  for (const { from, part, owns } of windowsOf(text)) {
    const found = [
      bySecretlint(part),
      ...SHAPES.map((shape) => spansOf(part, shape)),
      spansOf(part, PREFIXED, (value) => UNBROKEN.test(value)),
      privateKeyLines(part),
    ];
    for (const { start, end } of found.flat().filter(owns)) spans.push({ start: from + start, end: from + end });
  }
  return spans;
}

/** Its rules are called directly, since its engine is asynchronous and a log line cannot wait. */
function bySecretlint(content: string): SecretSpan[] {
  const spans: SecretSpan[] = [];
  const context = {
    createTranslator: () => (_: string, data: Record<string, string>) => data,
    report({ message, range: [from, to] }: { message: Record<string, string>; range: [number, number] }) {
      // The rule for AWS reports the key's length from the start of its name.
      const start = message.KEY ? content.indexOf(message.KEY, from) : from;
      spans.push({ start, end: start + to - from });
    },
  };
  for (const rule of rules.filter(({ meta }) => !UNUSED_RULES.test(meta.id))) {
    void rule.create(context as unknown as SecretLintRuleContext, {}).file?.({ content } as SecretLintSourceCode);
  }
  return spans;
}

/** Line by line, so that a masked file keeps its line numbers. A heading with no key under it is only text. */
function privateKeyLines(text: string): SecretSpan[] {
  const spans: SecretSpan[] = [];
  for (const heading of text.matchAll(KEY_HEADING)) {
    const from = heading.index + heading[0].length;
    KEY_LINE.lastIndex = from;
    for (let line = KEY_LINE.exec(text); line; line = KEY_LINE.exec(text)) {
      const [start = 0, end = 0] = line.indices?.[1] ?? [];
      const isLast = line.index > from && KEY_ENDING.test(text.slice(end, end + 30));
      if (end - start < SHORTEST_LINE && !isLast) break;
      spans.push({ start, end });
    }
  }
  return spans;
}
