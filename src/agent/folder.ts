import type { Texts } from "../context/texts.ts";
import { isElision } from "../edits/lazy/wording.ts";
import { toTextLike } from "../edits/line-ends.ts";
import { quote, toLines } from "../edits/lines.ts";
import { checkRoomFor, cleanPath } from "../edits/paths.ts";
import { checkSyntax } from "../edits/syntax-guard.ts";
import { messageOf, Refusal } from "../errors.ts";
import { toBytes } from "../files/files.ts";
import { formatBytes, LIMITS } from "../files/limits.ts";
import { shellWord } from "../files/paths.ts";
import { standInsIn } from "../secrets/veil.ts";
import { some } from "../text/markdown.ts";
import { aftermathOf, type Before, explainForbidden, type Forbidden, ignoredIn } from "./aftermath.ts";
import { type Changes, type Ground, Mirror } from "./mirror.ts";

export const RUN_TESTS = "run-tests";
const PLAY = /^play(?: (["']?)(.*)\1)?$/s;
const INSIDE = /^\/job\/work\//;
const CHECKED_FILES = 20;

interface Ran {
  output: string;
  /** What the model is told besides. */
  remarks: string[];
  /** A few words for the thread. */
  gist: string | undefined;
  picture?: Uint8Array;
}

/** A turn's working folder. Its changes are held here, as a model sees them, and mirrored to the sandbox for commands. */
export class Folder {
  readonly changes: Changes = new Map();
  readonly forbidden: Forbidden[] = [];
  #ground: Ground;
  #mirror: Mirror | undefined;
  /** Since the last `drain`. */
  #fresh = { paths: new Set<string>(), forbidden: [] as Forbidden[] };
  #outputs = 0;

  constructor(ground: Ground) {
    this.#ground = ground;
  }

  get canRun(): boolean {
    return this.#ground.canRun;
  }

  isStandIn(word: string): boolean {
    return this.#ground.isStandIn(word);
  }

  /** These files, with the turn's changes. */
  over(files: Texts): Texts {
    return this.changes.size === 0 ? files : files.with(this.changes);
  }

  async read(given: string): Promise<string> {
    const path = projectPath(given);
    const reason = path && this.#ground.files.unshown.get(path);
    if (reason) throw new Refusal(`It is ${reason}.`);
    const text = path === undefined ? undefined : this.#text(path);
    if (text !== undefined) return text;
    if (!this.#ground.canRun) throw new Refusal("There is no such file.");
    return this.#plainly(`head -c ${2 ** 21} -- ${outsidePath(given)}`);
  }

  readBase64(path: string, mostBytes: number): Promise<string> {
    return this.#plainly(`set -o pipefail; head -c ${mostBytes} -- ${outsidePath(path)} | base64 | tr -d '\\n'`);
  }

  /** Resolves to what the model is told. */
  async write(given: string, text: string): Promise<string> {
    const path = projectPath(given);
    if (Buffer.byteLength(text) > LIMITS.fileBytes) throw new Refusal(`It is over ${formatBytes(LIMITS.fileBytes)}.`);
    const reason = path && this.#refusal(path);
    if (reason) throw new Refusal(explainForbidden([{ path, reason }]));
    if (path === undefined || (!this.#has(path) && ignoredIn(this.#before)(path))) {
      const target = outsidePath(given);
      await this.#plainly(`mkdir -p -- "$(dirname -- ${target})" && cat >${target}`, text);
      return "Written. It is no part of the version.";
    }
    const old = new Set(toLines(this.#text(path) ?? ""));
    const elision = toLines(text).find((line) => !old.has(line) && isElision(line));
    if (elision)
      throw new Refusal(`${quote(elision)} stands for code that is left out. Write that code, or edit less.`);
    if (!this.#has(path)) checkRoomFor(path, this.#before.paths());
    await this.#check(path, text);
    const before = this.#text(path) ?? "";
    this.lay(new Map([[path, /\r\n|^\uFEFF/.test(before) ? toTextLike(before, toLines(text)) : text]]));
    return "Written.";
  }

  /** For changes that have been checked. */
  lay(changes: Changes): void {
    this.#record(changes);
    this.#mirror?.outdate(changes.keys());
  }

  async run(command: string): Promise<Ran> {
    const arrival = await this.#settle();
    if (command.trim() === RUN_TESTS) {
      const { report, gist } = await this.#ground.test(this.changes);
      return { output: report, remarks: arrival, gist };
    }
    const steps = PLAY.exec(command.trim());
    if (steps) {
      const { report, picture } = await this.#ground.play(this.changes, steps[2] ?? "");
      return { output: report, remarks: arrival, gist: undefined, picture };
    }
    const result = await this.#mirrored().run(command, this.changes);
    const { kept, forbidden, byProducts } = aftermathOf(command, result, this.#before);
    const faults = await this.#faultsIn(kept);
    this.#record(kept);
    this.#mirror?.noteChanged(kept.keys());
    this.#mirror?.outdate(forbidden.map(({ path }) => path));
    this.#fresh.forbidden.push(...forbidden);
    const [deleted = [], changed = []] = [true, false].map((isGone) =>
      [...kept.keys()].filter((path) => (kept.get(path) === null) === isGone),
    );
    const remarks = [
      result.exitCode !== 0 && `Exit status ${result.exitCode}.`,
      result.exitCode === 127 && command.includes(RUN_TESTS) && `\`${RUN_TESTS}\` must be the whole command.`,
      ...result.problems,
      changed.length > 0 && `Now part of your change: ${some(changed, 10)}.`,
      deleted.length > 0 && `Now deleted from the project: ${some(deleted, 10)}.`,
      forbidden.length > 0 && `Undone. ${explainForbidden(forbidden)}`,
      byProducts.length > 0 && `No part of the version, unless you \`touch\` it: ${some(byProducts)}.`,
      result.skipped.length > 0 && `Not kept: ${some(result.skipped)}.`,
      ...faults,
    ];
    const gist =
      result.problems[0] ??
      result.output
        .trimEnd()
        .split("\n")
        .at(-1)
        ?.replace(/^[=\s]+|[=\s]{1,80}$/g, "");
    return {
      output: result.output,
      remarks: [...arrival, ...remarks.flatMap((remark) => (remark ? `[${remark}]` : []))],
      gist: result.exitCode === 0 ? undefined : gist || `status ${result.exitCode}`,
    };
  }

  /** Saves a long output, and returns where. */
  async keep(output: string): Promise<string> {
    const path = `~/output-${++this.#outputs}.txt`;
    await this.#plainly(`cat >${path}`, output);
    return path;
  }

  /** What has changed since this was last called. */
  drain(): { files: [string, string | null][]; forbidden: Forbidden[] } {
    const { paths, forbidden } = this.#fresh;
    this.#fresh = { paths: new Set(), forbidden: [] };
    return { files: [...paths].map((path) => [path, this.#text(path) ?? null]), forbidden };
  }

  /** Takes up what `drain` gave, in this process or in one that has ended. */
  restore(files: [string, string | null][], forbidden: Forbidden[]): void {
    this.lay(new Map(files.filter(([path, text]) => (this.#text(path) ?? null) !== text)));
    this.forbidden.push(...forbidden.filter(({ path }) => !this.forbidden.some((each) => each.path === path)));
    this.drain();
  }

  async close(): Promise<void> {
    await this.#mirror?.close();
  }

  get #before(): Before {
    const { files } = this.#ground;
    return {
      has: (path) => this.#has(path),
      text: (path) => this.#text(path),
      paths: () => [...this.over(files).keys(), ...files.unshown.keys()],
      refusal: (path) => this.#refusal(path),
    };
  }

  #text(path: string): string | undefined {
    return this.changes.has(path) ? (this.changes.get(path) ?? undefined) : this.#ground.files.get(path);
  }

  #has(path: string): boolean {
    const { files } = this.#ground;
    return this.changes.has(path) ? this.changes.get(path) !== null : files.has(path) || files.unshown.has(path);
  }

  #refusal(path: string): string | undefined {
    return this.#ground.files.unshown.get(path) ?? this.#ground.refusal(path);
  }

  #record(changes: Changes): void {
    for (const [path, text] of changes) {
      this.#fresh.paths.add(path);
      if (text === (this.#ground.files.get(path) ?? null)) this.changes.delete(path);
      else this.changes.set(path, text);
    }
  }

  async #check(path: string, text: string): Promise<void> {
    const before = this.#text(path);
    // One that the model misspelt would stay in the file, in place of the secret.
    const wrong = standInsIn(text).find((word) => !before?.includes(word) && !this.#ground.isStandIn(word));
    if (wrong) throw new Refusal(`${wrong} stands for no secret. Copy each such word exactly.`);
    await checkSyntax(path, before, text);
  }

  async #faultsIn(changes: Changes): Promise<string[]> {
    const faults: string[] = [];
    for (const [path, text] of [...changes].slice(0, CHECKED_FILES)) {
      await this.#check(path, text ?? "").catch(
        (error) => text !== null && faults.push(`${path}: ${messageOf(error)}`),
      );
    }
    return faults;
  }

  /** The first command waits for what is still being written beside this turn. */
  async #settle(): Promise<string[]> {
    const settled = await this.#ground.settled?.();
    if (!settled) return [];
    const arrived = [...settled.files.keys()].filter((path) => !this.#ground.files.has(path));
    this.#ground = settled;
    for (const path of this.changes.keys()) if (settled.refusal(path)) this.changes.delete(path);
    return arrived.length > 0 ? [`[The Tester's tests are here now, and locked: ${some(arrived)}.]`] : [];
  }

  #mirrored(): Mirror {
    this.#mirror ??= new Mirror(this.#ground);
    return this.#mirror;
  }

  /** For a command of the tools' own. */
  async #plainly(command: string, input?: string): Promise<string> {
    await this.#settle();
    const result = await this.#mirrored().run(command, this.changes, input === undefined ? undefined : toBytes(input));
    // A link, or a path that climbs back in, may have led to a file of the project.
    this.#mirror?.outdate([...result.written.keys()].filter((path) => this.#has(path)));
    if (result.exitCode !== 0)
      throw new Refusal(
        result.output
          .replace(/^head: /, "")
          .trim()
          .slice(-500),
      );
    if (result.output.includes("\0")) throw new Refusal("It is no text file.");
    return result.output;
  }
}

/** Undefined for a path that lies outside the project. */
function projectPath(given: string): string | undefined {
  const path = given.replace(INSIDE, "");
  return /^(\/|~\/)/.test(path) ? undefined : cleanPath(path);
}

function outsidePath(path: string): string {
  return path.startsWith("~/") ? `~/${shellWord(path.slice(2))}` : shellWord(path);
}
