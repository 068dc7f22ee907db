import { stripVTControlCharacters } from "node:util";

/** Inline code that stays inline code, whatever the text holds. */
export function code(text: string): string {
  return `\`${text.replaceAll("`", "'").replace(/[^\S\n]{0,99}\n\s*/g, " ")}\``;
}

/** A code block for display. Discord knows no longer fence, so one inside the text is broken by a zero-width space. */
export function block(text: string, language = ""): string {
  return `\`\`\`${language}\n${text.replace(/``(?=`)/g, "``\u200b").trimEnd()}\n\`\`\``;
}

export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

export function lines(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n");
}

export function count(amount: number, noun: string): string {
  return `${figure(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

export function figure(amount: number): string {
  return String(amount).replace(/\B(?=(\d{3}){1,7}$)/g, ",");
}

export function shorten(text: string, maxChars: number): string {
  return text.length <= maxChars ? text : `${text.slice(0, maxChars - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** The first few of a list, as inline code. */
export function some(items: string[], most = 5, unnamed = 0): string {
  const more = Math.max(0, items.length - most) + unnamed;
  const rest = more > 0 ? ` and ${figure(more)} more` : "";
  return items.slice(0, most).map(code).join(", ") + rest;
}

/** Columns padded to line up. The first is set to the left, and the others to the right. */
export function table(rows: string[][]): string {
  const width = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const widths = (rows[0] ?? []).map((_, column) => width(column));
  const pad = (cell: string, column: number) =>
    column === 0 ? cell.padEnd(widths[column] ?? 0) : cell.padStart(widths[column] ?? 0);
  return rows.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

/** Text from a model or a program, with nothing left that a terminal would obey or git would refuse. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/(?![\n\t])\p{Cc}/gu, "");
}
