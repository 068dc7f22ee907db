import type { Input } from "../../src/chat/platform.ts";

const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };
const TOKEN = /<([@#!][^<>|]+|[a-z][\w+.-]*:[^<>|]+)(?:\|([^<>]*))?>/gi;
const MENTION = /<@(\w+)(?:\|[^<>]*)?>[:,]? ?/g;

/** What the person typed, from the form in which Slack delivers it. */
export function decode(text: string): string {
  return (
    text
      .replace(TOKEN, (_, target: string, label?: string) => asTyped(target, label))
      .replace(/&(?:amp|lt|gt);/g, (entity) => ENTITIES[entity] ?? entity)
      // Code that was copied out of Slack is indented with no-break spaces, which no compiler takes.
      .replace(/^[ \u00a0]+/gm, (indent) => " ".repeat(indent.length))
  );
}

/** In a thread, a mention anywhere addresses the bot. */
export function textInput(text: string, botUserId: string, isInThread = false): Extract<Input, { kind: "text" }> {
  const mentions = [...text.matchAll(MENTION)];
  const opening = mentions.find(({ index }) => text.slice(0, index).trim() === "");
  if (opening && opening[1] !== botUserId) return { kind: "text", text: decode(text), opensWith: "person" };
  const ours = opening ?? (isInThread ? mentions.find(([, user]) => user === botUserId) : undefined);
  return ours
    ? { kind: "text", text: decode(text.replace(ours[0], "").trim()), opensWith: "bot" }
    : { kind: "text", text: decode(text) };
}

export function mentionedIn(text: string): string[] {
  return [...new Set([...text.matchAll(MENTION)].map(([, user = ""]) => user))];
}

function asTyped(target: string, label?: string): string {
  if (target.startsWith("@")) return `<${target}>`;
  if (target.startsWith("#")) return label ? `#${label}` : target;
  if (target.startsWith("!"))
    return label?.includes("@") || target.includes("^") ? (label ?? target) : `@${target.slice(1)}`;
  if (!label || label === target) return target;
  // Slack makes a link of whatever looks like an address, `main.py` included.
  const madeBySlack = target.startsWith("tel:") || target.replace(/^(https?:\/\/|mailto:)/, "") === label;
  return madeBySlack ? label : `[${label}](${target})`;
}
