import { fenceOn } from "../../text/fences.ts";
import { depthOf, indentOf, isBlank, type Lines, reindent } from "../lines.ts";
import { DIVIDERS, opensJson } from "./forms.ts";

/** A block of a reply: fenced, or an edit or JSON that stands bare. */
export interface Fenced {
  /** What follows the opening fence. */
  info: string;
  lines: Lines;
  /** As it was written, fences included. */
  raw: Lines;
  closed: boolean;
}

interface BlockListener {
  prose(line: string): void;
  block(block: Fenced): void;
  /** Whether a block that opens now is a Markdown document, which may hold bare fences of its own. */
  isDocument(info: string): boolean;
  isLabel(line: string): boolean;
}

interface Open {
  style: "fence" | "tag" | "search" | "diff" | "json";
  info: string;
  /** The backticks, or the line that closes a tag. */
  mark: string;
  indent: string;
  raw: string[];
  document: boolean;
  nested: number;
  inSearch: boolean;
}

/** A fence that opens at the end of a sentence or of a list's bullet. */
const LATE_FENCE = /^((?:(?!```).)+)(```[\w+-]+)\s*$/;
const DIFF_LINE = /^([ +\-\\]|@@|diff |index |(new|deleted) file|rename |similarity |$)/;

/** Splits a reply into prose and blocks, a line at a time, so that a stream costs no more than the whole. */
export class BlockReader {
  private open?: Open;
  /** Lines from a bare fence onwards, until it is known whether that fence closed a document. */
  private held: string[] = [];
  private readonly listener: BlockListener;

  constructor(listener: BlockListener) {
    this.listener = listener;
  }

  /** The block being written: its first few lines, and how many it has. */
  get current(): { info: string; start: Lines; length: number } | undefined {
    const { open } = this;
    if (!open) return undefined;
    const skip = open.mark ? 1 : 0;
    return { info: open.info, start: open.raw.slice(skip, skip + 8), length: open.raw.length - skip };
  }

  push(line: string): void {
    if (!this.open) this.outside(line);
    else if (this.held.length > 0) this.whileHolding(this.open, line);
    else if (this.open.style === "fence") this.inFence(this.open, line);
    else this.inBare(this.open, line);
  }

  end(): void {
    while (this.open && this.held.length > 0) this.closeAtHeld(this.open);
    if (this.open) this.close(this.open, this.open.style === "diff");
  }

  private outside(line: string): void {
    const late = line.length < 500 && line.includes("```") && !fenceOn(line) ? LATE_FENCE.exec(line) : null;
    if (late?.[1] && late[2]) this.listener.prose(late[1].trimEnd());
    const opener = openerOf(late?.[2] ?? line);
    if (!opener) {
      this.listener.prose(line);
      return;
    }
    const document = opener.style === "fence" && this.listener.isDocument(opener.info);
    this.open = { indent: indentOf(line), ...opener, raw: [late?.[2] ?? line], document, nested: 0, inSearch: false };
    if (opener.style === "json" && /[\]}]$/.test(line.trimEnd())) this.close(this.open, true);
  }

  private inBare(open: Open, line: string): void {
    const notAfterAll = open.style === "diff" ? !DIFF_LINE.test(line) : open.style === "json" && fenceOn(line);
    if (notAfterAll) {
      this.close(open, true);
      this.push(line);
      return;
    }
    open.raw.push(line);
    const closes =
      (open.style === "tag" && line.trim() === open.mark) ||
      (open.style === "search" && DIVIDERS.end.test(line)) ||
      (open.style === "json" && /^[\]}]+\s*$/.test(line));
    if (closes) this.close(open, true);
  }

  private inFence(open: Open, line: string): void {
    if (DIVIDERS.start.test(line)) open.inSearch = true;
    if (DIVIDERS.end.test(line)) open.inSearch = false;
    const info = open.inSearch ? undefined : rivalFence(open, line);
    if (info === "" && open.nested === 0 && open.document) {
      this.held.push(line);
      return;
    }
    open.raw.push(line);
    if (info) open.nested++;
    else if (info === "" && open.nested-- === 0) this.close(open, true);
  }

  /** A bare fence in a document opens an inner block if code follows at once and the next fence looks like its end. */
  private whileHolding(open: Open, line: string): void {
    const previous = this.held.at(-1) ?? "";
    const info = rivalFence(open, line);
    const blankFollows = this.held.length === 1 && isBlank(line);
    this.held.push(line);
    if (info === undefined && !blankFollows) return;
    const announced = /:\s*$/.test(open.raw.findLast((text) => !isBlank(text)) ?? "");
    const leadsBlock = isBlank(previous) || /:\**\s*$/.test(previous) || this.listener.isLabel(previous);
    if (info === "" && (announced || !leadsBlock)) for (const text of this.held.splice(0)) open.raw.push(text);
    else this.closeAtHeld(open);
  }

  private closeAtHeld(open: Open): void {
    const [fence = "", ...after] = this.held.splice(0);
    open.raw.push(fence);
    this.close(open, true);
    for (const line of after) this.push(line);
  }

  private close(open: Open, closed: boolean): void {
    this.open = undefined;
    const { raw, info, indent, mark } = open;
    const inner = mark ? raw.slice(1, closed ? -1 : undefined) : raw;
    const indented = inner.every((line) => isBlank(line) || line.startsWith(indent));
    this.listener.block({ info, raw, closed, lines: indented ? reindent(inner, indent, "") : inner });
  }
}

function openerOf(line: string): Pick<Open, "style" | "info" | "mark"> | undefined {
  const fence = fenceOn(line);
  if (fence) return { style: "fence", ...fence };
  const tag = /^\[(PYTHON|JAVASCRIPT|TYPESCRIPT|GO|RUST|JAVA|CODE)\]$/.exec(line.trim())?.[1];
  if (tag) return { style: "tag", mark: `[/${tag}]`, info: tag === "CODE" ? "" : tag.toLowerCase() };
  if (DIVIDERS.start.test(line)) return { style: "search", mark: "", info: "" };
  if (/^(diff --git |--- (a\/|\/dev\/null|\S+\.\w+(\t|$)))/.test(line))
    return { style: "diff", mark: "", info: "diff" };
  return opensJson(line) ? { style: "json", mark: "", info: "json" } : undefined;
}

/** The info of a fence that could close this block or nest in it. A diff's context line is neither. */
function rivalFence(open: Open, line: string): string | undefined {
  const { mark, info } = fenceOn(line) ?? {};
  const slack = open.document || /^(diff|patch)/.test(open.info) ? 0 : 3;
  return mark?.startsWith(open.mark) && depthOf(line) <= open.indent.length + slack ? info : undefined;
}
