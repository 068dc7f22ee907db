import type { Quote } from "../../src/chat/platform.ts";
import { lines } from "../../src/text/markdown.ts";
import { decode } from "./decode.ts";
import type { BlockNode, SlackAttachment, SlackMessage } from "./message.ts";

// What a message holds beside its `text`.

/** Cells that were pasted from a spreadsheet, as Markdown tables. They are the sender's own words. */
export function tablesIn({ blocks = [], attachments = [] }: SlackMessage): string[] {
  const own = attachments.filter(({ is_share, is_msg_unfurl }) => !is_share && !is_msg_unfurl);
  return [...blocks, ...own.flatMap((each) => each.blocks ?? [])].filter(isTable).map(textOf);
}

/** Shared messages, link previews, and what an app has put in cards. */
export function quotesIn({ attachments = [], blocks = [], bot_id }: SlackMessage): Quote[] {
  // A person's blocks only repeat their text.
  const card = bot_id ? [{ source: "Embedded", text: proseIn(blocks) }] : [];
  return [...card, ...attachments.map(quoteOf)].filter(({ text }) => text);
}

function quoteOf(attachment: SlackAttachment): Quote {
  const { author_name, pretext, title, title_link, text, fields = [], blocks = [], message_blocks = [] } = attachment;
  const isShared = attachment.is_share || attachment.is_msg_unfurl;
  const labelled = fields.map((field) => `${field.title}: ${field.value}`);
  const tables = [...blocks, ...message_blocks.flatMap(({ message }) => message?.blocks ?? [])].filter(isTable);
  return {
    source: isShared ? `Forwarded${author_name ? ` from ${author_name}` : ""}` : "Embedded",
    text: lines(
      decode(lines(pretext, title, title && title_link, text, ...labelled)),
      !text && proseIn(blocks),
      ...(isShared ? tables.map(textOf) : []),
    ),
  };
}

const isTable = ({ type }: BlockNode) => type === "table";

function proseIn(blocks: BlockNode[]): string {
  return decode(lines(...blocks.filter((block) => !isTable(block) && block.type !== "actions").map(textOf)));
}

function textOf({ type, text, url, value, elements = [], fields = [], rows }: BlockNode): string {
  if (rows) {
    const cell = (node: BlockNode | null) => (node ? textOf(node) : "").replaceAll("|", "\\|").replaceAll("\n", " ");
    const [heads = [], ...rest] = rows.map((row) => row.map(cell));
    return lines(...[heads, heads.map(() => "---"), ...rest].map((row) => `| ${row.join(" | ")} |`));
  }
  const own =
    typeof text === "object" ? textOf(text) : (text ?? url ?? (type === "raw_number" ? String(value) : undefined));
  const parts = [own, ...[...elements, ...fields].map(textOf)].filter(Boolean);
  return parts.join(type?.startsWith("rich_text_") && type !== "rich_text_list" ? "" : "\n");
}
