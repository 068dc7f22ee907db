import type { TextFiles } from "../../files/files.ts";
import { grammarOf } from "../../syntax/grammars.ts";
import { type ApplyOptions, type Edit, unnamed } from "../edit.ts";
import { isBlank, type Lines, toLines, trimBlankEnds } from "../lines.ts";
import { completePath } from "../paths.ts";
import { readBeforeAfter } from "./before-after.ts";
import { BlockReader, type Fenced } from "./blocks.ts";
import { unrunCommand } from "./commands.ts";
import { readDiff } from "./diff.ts";
import { isTranscript, SHELL_TAGS } from "./examples.ts";
import { readJsonFiles, readSearchReplace } from "./forms.ts";
import { fallbackPath, guessFile } from "./guess.ts";
import { mentionsIn } from "./mentions.ts";
import { pathInComment, pathInInfo, pathInLabel, tagOf } from "./names.ts";

const DELETE = /^[\s*`-]{0,8}DELETE\**[:：][\s*`]{0,8}([^\s*`][^*`]*)(?:[*`]+\s*)?$/;
const ANSWER = /^[\s*#_`]{0,8}ANSWER[*_`]{0,3}[:：][*_`]{0,3} */i;
const PATCH_FENCE = "~".repeat(12);
/** Each block without a path is compared with the project, so their number is bounded. */
const MAX_UNLABELLED = 100;
const withoutFile = (lines: Lines): Edit => ({ kind: "unreadable", reason: unnamed(lines) });

/** Reads a reply line by line into its prose and its edits. */
export class ReplyReader {
  readonly edits: Edit[] = [];
  /** Prose that is certain to stay. */
  private settled = "";
  /** A line that may turn out to be the next block's label, with the blank lines after it. */
  private label: string[] = [];
  /** The prose since the last block, without blank lines. */
  private intro: string[] = [];
  /** The last block, if prose that follows it may still name it. */
  private nameless?: Edit;
  private namelessTag = "";
  /** The last block, if it was no edit. The next may replace it. */
  private shown: Lines = [];
  private anyNamed = false;
  private isAnswer?: boolean;
  private isInPatch = false;
  private unlabelled = 0;
  /** The refusal for a block that was passed over, and may have been an edit. */
  private skipped?: Edit;
  /** Lines that may be shell commands. */
  private readonly commands: string[] = [];
  private readonly files: TextFiles;
  private readonly options: ApplyOptions;
  private readonly scanner = new BlockReader({
    prose: (line) => this.onProse(line),
    block: (block) => this.onBlock(block),
    isLabel: (line) => pathInLabel(line, this.files) !== undefined,
    isDocument: (info) => /^(md|markdown)$/.test(tagOf(info)) || /\.(md|mdx|markdown)$/i.test(this.namedBy(info) ?? ""),
  });

  constructor(files: TextFiles, options: ApplyOptions) {
    this.files = files;
    this.options = options;
  }

  get prose(): string {
    return this.settled;
  }

  get inBlock(): boolean {
    return this.scanner.current !== undefined;
  }

  /** The file whose block is open, as far as can be told yet. */
  get writing(): { path: string; lines: number } | undefined {
    const block = this.scanner.current;
    if (!block) return undefined;
    const { info, start, length } = block;
    const named = this.namedBy(info) ?? pathInComment(start[0] ?? "", this.files);
    if (isTranscript(tagOf(info), start, named)) return undefined;
    const path =
      this.readForms(info, start)?.[0]?.path ??
      named ??
      this.mentioned(tagOf(info))[0] ??
      (this.anyNamed ? undefined : fallbackPath(tagOf(info), this.files, this.options));
    return path === undefined ? undefined : { path, lines: length };
  }

  push(line: string): void {
    const opens = this.isAnswer === undefined && !isBlank(line);
    if (opens) this.isAnswer = ANSWER.test(line);
    if (this.isAnswer) this.say([opens ? line.replace(ANSWER, "") : line]);
    else this.scan(line);
  }

  /** OpenAI's models write their patches with no fence. */
  private scan(line: string): void {
    const begins = !this.inBlock && line.trimEnd() === "*** Begin Patch";
    if (begins) this.scanner.push(`${PATCH_FENCE}diff`);
    this.scanner.push(line);
    const ends = this.isInPatch && line.trimEnd() === "*** End Patch";
    if (ends) this.scanner.push(PATCH_FENCE);
    this.isInPatch = begins || (this.isInPatch && !ends);
  }

  end(): void {
    this.scanner.end();
    this.nameAfterwards(this.intro);
    this.say([]);
    if (this.edits.length === 0) return;
    const undone = this.skipped ?? unrunCommand(this.commands, this.files, this.edits);
    if (undone) this.edits.push(undone);
  }

  private say(lines: Lines): void {
    for (const line of [...this.label.splice(0), ...lines]) this.settled += `${line}\n`;
  }

  private onProse(line: string): void {
    const deleted = line.length < 2_000 ? DELETE.exec(line)?.[1] : undefined;
    if (deleted) {
      this.edits.push({ kind: "delete", path: deleted.trim() });
    } else if (isBlank(line)) {
      if (this.label.length > 0) this.label.push(line);
      else this.say([line]);
    } else {
      const isLabel = pathInLabel(line, this.files) !== undefined;
      this.say(isLabel ? [] : [line]);
      if (isLabel) this.label.push(line);
      this.intro.push(line);
      for (const [span] of line.matchAll(/`[^`]+`|^(?:MOVE|RENAME):.*/g)) this.commands.push(span.replaceAll("`", ""));
    }
  }

  /** A new source file that the next line names, as in "Save this as `game.py`", is the block above it. */
  private nameAfterwards([line = ""]: Lines): void {
    const { nameless, files } = this;
    const named = mentionsIn(line, this.namelessTag, files).filter(({ path }) => grammarOf(path));
    const [first, another] = named;
    if (!nameless || !first || named.some(({ path }) => `/${nameless.path}`.endsWith(`/${path}`))) return;
    const isNew = !files.has(completePath(first.path, files.keys()));
    if (isNew) nameless.path = another || first.unclear || files.has(nameless.path ?? "") ? undefined : first.path;
  }

  /** The files that the line above a block names. */
  private mentioned(tag: string): string[] {
    return mentionsIn(this.intro.at(-1) ?? "", tag, this.files).map(({ path }) => path);
  }

  private namedBy(info: string): string | undefined {
    return pathInInfo(info, this.files) ?? pathInLabel(this.label[0] ?? "", this.files);
  }

  private onBlock(block: Fenced): void {
    const tag = tagOf(block.info);
    // The line above a block of code is that block's own.
    this.nameAfterwards(isTranscript(tag, block.lines) ? this.intro : this.intro.slice(0, -1));
    [this.nameless, this.namelessTag] = [undefined, tag];
    const edits = this.editsIn(block);
    if (edits.length === 0 && (tag === "" || SHELL_TAGS.test(tag)))
      for (const line of block.lines) this.commands.push(line);
    if (!block.closed && (edits.length > 0 || /^\s*[`~]/.test(block.raw[0] ?? ""))) {
      const reason = "A code fence is never closed, so the reply may be cut off. Send the block again, complete.";
      this.edits.push({ kind: "unreadable", path: edits[0]?.path, reason });
    } else for (const edit of edits) this.edits.push(edit);
    if (edits.length === 0) this.say(block.raw);
    this.shown = edits.length === 0 ? block.lines : [];
    this.label = [];
    this.intro = [];
  }

  private editsIn({ info, lines }: Fenced): Edit[] {
    const named = this.namedBy(info);
    const forms = this.readForms(info, lines, named);
    if (forms) return this.withPaths(forms, named);
    const tag = /^(diff|patch)$/.test(tagOf(info)) ? "" : tagOf(info);
    const files = this.splitFiles(lines, named).filter(({ path }) => !isTranscript(tag, lines, path));
    if (files.length > 0) {
      this.anyNamed = true;
      return files;
    }
    if (++this.unlabelled > MAX_UNLABELLED) return [withoutFile(lines)];
    const replacement = readBeforeAfter(this.shown, this.intro, lines, this.files);
    if (replacement) return [replacement];
    const { intro, edits: earlier, anyNamed, options } = this;
    const guess = guessFile({ tag, lines, intro, earlier, anyNamed, files: this.files, options });
    if (guess.role === "doubtful") this.skipped ??= withoutFile(lines);
    if (guess.role !== "edit") return [];
    const edit: Edit = { kind: "code", path: guess.path, lines };
    if (!guess.mentioned) this.nameless = edit;
    return [edit];
  }

  /** A file named `.json` or `.diff` is content, however much it looks like an edit. */
  private readForms(info: string, lines: Lines, named?: string): Edit[] | undefined {
    if (/\.(diff|patch)$/.test(named ?? "")) return undefined;
    const tag = tagOf(info);
    const pathIn = (line: string) => pathInLabel(line, this.files) ?? pathInComment(line, this.files);
    return (
      readSearchReplace(lines, pathIn) ??
      readDiff(lines, /^(u?diff|patch)$/.test(tag)) ??
      (named === undefined && /^(json5?|)$/.test(tag) && this.mentioned("json").length === 0
        ? readJsonFiles(lines)
        : undefined)
    );
  }

  /** An edit that names no file continues the file before it. */
  private withPaths(edits: Edit[], named: string | undefined): Edit[] {
    const [mentioned, another] = this.mentioned("");
    const implied = mentioned ?? this.edits.at(-1)?.path ?? fallbackPath("", this.files, this.options);
    const path = named ?? (another ? undefined : implied);
    this.anyNamed = true;
    return edits.map((edit) => ({ ...edit, path: edit.path ?? path }));
  }

  /** A block's first line may name its file, and then further such comments start further files. */
  private splitFiles(lines: Lines, named: string | undefined): Edit[] {
    const [first = "", ...rest] = trimBlankEnds(lines);
    const repeated = named !== undefined && first.trim() === named;
    const commented = repeated ? named : pathInComment(first, this.files);
    if (named !== undefined) {
      const isLabel = repeated || (commented === named && (this.files.has(named) || named.endsWith(".json")));
      return [{ kind: "code", path: named, lines: isLabel ? this.afterLabel(named, first, rest) : lines }];
    }
    if (commented === undefined) return [];
    const files = [{ path: commented, label: first, body: [] as string[] }];
    for (const [at, line] of rest.entries()) {
      const path = isBlank(rest[at - 1]) ? pathInComment(line, this.files) : undefined;
      if (path) files.push({ path, label: line, body: [] });
      else files.at(-1)?.body.push(line);
    }
    return files.map(({ path, label, body }) => ({ kind: "code", path, lines: this.afterLabel(path, label, body) }));
  }

  /** The naming comment is no part of the file, unless the file already starts with it. */
  private afterLabel(path: string, label: string, body: Lines): Lines {
    const own = toLines(this.files.get(path)?.slice(0, label.length + 3) ?? "")[0] === label;
    return trimBlankEnds(own ? [label, ...body] : body);
  }
}

export function readReply(reply: string, files: TextFiles, options: ApplyOptions): { prose: string; edits: Edit[] } {
  const reader = new ReplyReader(files, options);
  for (const line of toLines(reply)) reader.push(line);
  reader.end();
  return { prose: reader.prose.replace(/\n{3,}/g, "\n\n").trim(), edits: reader.edits };
}

/** An unfinished reply, up to the end of its last finished edit. */
export function finishedPart(reply: string, files: TextFiles, options: ApplyOptions): string {
  const [reader, lines] = [new ReplyReader(files, options), toLines(reply)];
  let end = 0;
  for (const [at, line] of lines.entries()) {
    const before = reader.edits.length;
    reader.push(line);
    if (reader.edits.length > before && !reader.inBlock) end = at + 1;
  }
  return lines.slice(0, end).join("\n");
}
