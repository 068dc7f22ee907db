import { Refusal } from "../errors.ts";
import type { TextFiles } from "../files/files.ts";
import type { ApplyOptions, Edit } from "./edit.ts";
import { ReplyReader } from "./reply/reader.ts";
import { lockedPathOf, reasonFor, WorkingCopy } from "./working-copy.ts";

interface Progress {
  /** Never holds the code of a file. */
  prose: string;
  writing?: { path: string; lines: number };
  /** Why the reply can no longer apply, whatever follows. */
  doomed?: string;
}

/** An unfinished line is shown once it has three words and cannot be a path's label, a fence or an edit. */
const PLAINLY_PROSE = /^(?!DELETE|diff )\p{L}[^\s`]* +\S+ +\S+ /u;

/** Follows a reply as it streams. Call the result with all the text so far; it reads each line once. */
export function watchReply(files: TextFiles, options: ApplyOptions = {}): (textSoFar: string) => Progress {
  let watcher = new Watcher(files, options);
  return (text) => {
    // A retried call starts its text again.
    if (text.length < watcher.seen) watcher = new Watcher(files, options);
    return watcher.advance(text);
  };
}

class Watcher {
  seen = 0;
  private lineStart = 0;
  private checked = 0;
  private doomed?: string;
  /** Files whose content now depends on a merge, which is too slow to try here. */
  private readonly unknown = new Set<string>();
  private readonly reader: ReplyReader;
  private readonly copy: WorkingCopy;
  private readonly options: ApplyOptions;

  constructor(files: TextFiles, options: ApplyOptions) {
    this.reader = new ReplyReader(files, options);
    this.copy = new WorkingCopy(files);
    this.options = options;
  }

  advance(text: string): Progress {
    for (let end = text.indexOf("\n", this.seen); end >= 0; end = text.indexOf("\n", end + 1)) {
      this.reader.push(text.slice(this.lineStart, end).replace(/\r$/, ""));
      this.lineStart = end + 1;
    }
    this.seen = text.length;
    for (const edit of this.reader.edits.slice(this.checked)) this.doomed ??= this.check(edit);
    this.checked = this.reader.edits.length;
    const tail = text.slice(this.lineStart);
    const shown = !this.reader.inBlock && PLAINLY_PROSE.test(tail.slice(0, 200)) ? tail : "";
    return { prose: this.reader.prose + shown, writing: this.writing(), doomed: this.doomed };
  }

  private writing(): Progress["writing"] {
    const { writing } = this.reader;
    return writing && { ...writing, path: writing.path.replace(/^\.?\//, "") };
  }

  private check(edit: Edit): string | undefined {
    // Prose that is yet to come may still name the block.
    if (edit.kind === "code" && edit.path === undefined) return undefined;
    let path: string | undefined;
    try {
      path = this.copy.pathOf(edit);
      if (lockedPathOf(edit, path, this.options) !== undefined) return undefined;
      if (edit.kind === "code") {
        this.unknown.add(path);
        this.copy.set(path, edit.lines);
      } else if (edit.kind !== "hunks" || !this.unknown.has(path)) this.copy.applyExact(path, edit);
      return undefined;
    } catch (error) {
      if (error instanceof Refusal) return reasonFor(path, error);
      throw error;
    }
  }
}
