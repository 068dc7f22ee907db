import type { KnownBlock, RichTextBlock, RichTextText } from "@slack/web-api";
import { scanFences } from "../../src/text/fences.ts";

const MARKDOWN_CHARS = 12_000;
/** Of Slack's 50 blocks, this leaves some for mentions, a link and buttons. */
const TEXT_BLOCKS = 40;

/** Escaping makes one character four at worst. */
export const TEXT_LIMIT = MARKDOWN_CHARS / 4;

/**
 * What Slack may act on even inside code, where an escape might show as written.
 * Such code goes into rich text, which Slack takes literally.
 */
const LIVE = /<(?:[!@#]|https?:|mailto:)|&(?:amp|lt|gt);|@(?:here|channel|everyone)\b/i;
const CODE_SPAN = /(?<![`\\])(`+)(?!`)(.+?)(?<!`)\1(?!`)/g;

interface CodeBlock {
  opening: string;
  code: string[];
  closing?: string;
}

/** Blocks that show this Markdown and ping nobody. */
export function markdownBlocks(text: string): KnownBlock[] {
  const pieces = linesAndCode(text).map((part) => (typeof part === "string" ? showLine(part) : showCode(part)));
  const blocks = joinMarkdown(pieces);
  return blocks.length <= TEXT_BLOCKS ? blocks : literalBlocks(text);
}

/** Blocks that show this text unformatted. */
export function literalBlocks(text: string): KnownBlock[] {
  return text.trim() ? [richText("rich_text_section", [{ type: "text", text }])] : [];
}

/** For the fields that take Slack's own markup. */
export function escapeMarkup(text: string): string {
  return muteBroadcasts(text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;"));
}

function linesAndCode(text: string): (string | CodeBlock)[] {
  const parts: (string | CodeBlock)[] = [];
  for (const { line, role } of scanFences(text)) {
    const last = parts.at(-1);
    if (role === "opens") parts.push({ opening: line, code: [] });
    else if (role === "prose" || typeof last !== "object") parts.push(line);
    else if (role === "code") last.code.push(line);
    else last.closing = line;
  }
  return parts;
}

function showCode({ opening, code, closing }: CodeBlock): string | RichTextBlock {
  const text = code.join("\n");
  if (LIVE.test(text)) return richText("rich_text_preformatted", [{ type: "text", text }]);
  return [escapeProse(opening), ...code, ...(closing ? [closing] : [])].join("\n");
}

function showLine(line: string): string | RichTextBlock {
  // Splitting leaves prose, backticks and code in turn.
  const parts = line.split(CODE_SPAN);
  const isCode = (index: number) => index % 3 === 2;
  if (!parts.some((part, index) => isCode(index) && LIVE.test(part))) {
    return parts.map((part, index) => (isCode(index) ? `${part}${parts[index - 1]}` : escapeProse(part))).join("");
  }
  const runs = parts.flatMap((text, index): RichTextText[] => {
    if (isCode(index)) return [{ type: "text", text, style: { code: true } }];
    return index % 3 === 0 ? boldRuns(text) : [];
  });
  return richText("rich_text_section", runs);
}

function boldRuns(prose: string): RichTextText[] {
  return prose
    .split(/\*\*(.+?)\*\*/)
    .map((text, index): RichTextText => ({ type: "text", text, ...(index % 2 === 1 && { style: { bold: true } }) }))
    .filter((run) => run.text !== "");
}

/** Leaves `>` alone: it opens a quotation, and can close no token once `<` is escaped. */
function escapeProse(prose: string): string {
  return muteBroadcasts(prose.replace(/&(?=#?\w+;)/g, "&amp;").replaceAll("<", "&lt;")).replace(
    /\]\((?=[!@])/g,
    "]\u2060(",
  );
}

/** A word joiner is invisible, and stops Slack from making a mention of the bare word. */
function muteBroadcasts(text: string): string {
  return text.replace(/@(?=(?:here|channel|everyone)\b)/gi, "@\u2060");
}

function joinMarkdown(pieces: (string | RichTextBlock)[]): KnownBlock[] {
  const blocks: KnownBlock[] = [];
  for (const piece of pieces) {
    const last = blocks.at(-1);
    if (typeof piece !== "string") blocks.push(piece);
    else if (last?.type === "markdown") last.text += `\n${piece}`;
    else if (piece.trim()) blocks.push({ type: "markdown", text: piece });
  }
  return blocks;
}

function richText(type: "rich_text_section" | "rich_text_preformatted", elements: RichTextText[]): RichTextBlock {
  return { type: "rich_text", elements: [{ type, elements }] };
}
