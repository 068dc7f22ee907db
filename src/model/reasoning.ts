import { fenceOn } from "../text/fences.ts";

const TAGS: [open: string, close: string][] = [
  ["<think>", "</think>"],
  ["<thinking>", "</thinking>"],
  ["<thought>", "</thought>"],
  ["<reasoning>", "</reasoning>"],
  ["<seed:think>", "</seed:think>"],
  ["[THINK]", "[/THINK]"],
  ["◁think▷", "◁/think▷"],
  ["<|begin_of_thought|>", "<|end_of_thought|>"],
  ["<|channel|>analysis", "<|channel|>final<|message|>"],
];
const TAG_END = /[>\]▷]/;

/**
 * Takes a reply piece by piece and keeps what is not reasoning, which can only come first: a tagged block, or
 * whatever precedes a lone closing tag (the chat template held the opening one). Every later tag is content.
 */
export class ReasoningFilter {
  /** The visible reply so far. A lone closing tag empties it. */
  text = "";
  #state: "start" | "reasoning" | "answer" = "start";
  #held = "";
  #closer = "";
  #reasoned = false;
  #line = "";
  #fences: string[] = [];

  push(piece: string): void {
    if (this.#state === "start") this.#begin(piece);
    else if (this.#state === "reasoning") this.#skip(piece);
    else if (this.#reasoned) this.text += piece;
    else this.#watch(piece);
  }

  /** The server sent reasoning in a field of its own, so a lone closing tag is content. */
  noteSeparateReasoning(): void {
    this.#reasoned = true;
  }

  /** Releases a beginning that might have become a tag. */
  end(): void {
    if (this.#state === "start") this.text = this.#held.trim();
  }

  #begin(piece: string): void {
    this.#held += piece;
    const start = this.#held.trimStart();
    const tag = TAGS.find(([open]) => start.startsWith(open));
    if (!tag && TAGS.flat().some((name) => name.startsWith(start) && name !== start)) return;

    const stray = TAGS.find(([, close]) => start.startsWith(close));
    const rest = tag || stray ? start : this.#held.replace(/^\s*\n/, "");
    this.#closer = (tag ?? stray)?.[1] ?? "";
    this.#state = this.#closer ? "reasoning" : "answer";
    this.#held = "";
    this.push(rest);
  }

  #skip(piece: string): void {
    const recent = this.#held + piece;
    const at = recent.indexOf(this.#closer);
    if (at < 0) this.#held = recent.slice(-this.#closer.length);
    else this.#restart(recent.slice(at + this.#closer.length));
  }

  #watch(piece: string): void {
    const parts = piece.split(/(?<=\n)/);
    for (const [index, part] of parts.entries()) {
      this.text += part;
      this.#line += part;
      const end = this.#fences.length === 0 && TAG_END.test(part) ? this.#loneCloserEnd() : undefined;
      if (end !== undefined) {
        this.#restart(this.#line.slice(end) + parts.slice(index + 1).join(""));
        return;
      }
      if (part.endsWith("\n")) this.#endLine();
    }
  }

  #loneCloserEnd(): number | undefined {
    for (const [open, close] of TAGS) {
      const at = this.#line.indexOf(close);
      if (at < 0 || isMention(this.#line.slice(0, at))) continue;
      const before = this.text.slice(0, this.text.length - this.#line.length + at);
      if (!before.includes(open)) return at + close.length;
    }
    return undefined;
  }

  #endLine(): void {
    const { mark: fence, info: language } = fenceOn(this.#line) ?? {};
    this.#line = "";
    if (!fence) return;
    const open = this.#fences.at(-1);
    if (open && !language && fence.startsWith(open)) this.#fences.pop();
    else if (!open || language) this.#fences.push(fence);
  }

  #restart(rest: string): void {
    this.text = "";
    this.#held = "";
    this.#state = "start";
    this.#reasoned = true;
    this.push(rest);
  }
}

/** Whether a tag that follows this much of its line is quoted, indented, or a word in a sentence. */
function isMention(before: string): boolean {
  const withoutApostrophes = before.replace(/(?<=\p{L})'(?=\p{L})/gu, "");
  const quoted = ['"', "'", "`"].some((quote) => withoutApostrophes.split(quote).length % 2 === 0);
  return quoted || /(?<![.!?])[ \t]$|[(=/]$/.test(before);
}
