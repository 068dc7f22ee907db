import type { Texts } from "../context/texts.ts";
import { messageOf, Refusal } from "../errors.ts";
import type { FileTree } from "../files/file-tree.ts";
import { isManifest } from "../verify/conventions.ts";
import type { Shell, ShellResult } from "../verify/verifier.ts";

/** Texts by path, as a model sees them. Null stands for a removed file. */
export type Changes = Map<string, string | null>;

/** What a turn starts from, and how that is run. */
export interface Ground {
  files: Texts;
  /** Why this persona may not write there, as "it is ...". Undefined if it may. */
  refusal(path: string): string | undefined;
  isStandIn(word: string): boolean;
  canRun: boolean;
  /** It has no packages, and its tests are not run. */
  isBare?: boolean;
  /** The ground once the Tester's tests are part of it. */
  settled?(): Promise<Ground>;
  /** The files as they lie in the sandbox. */
  laidOut(changes: Changes): Promise<FileTree>;
  /** Fetches the packages that the files need. */
  open(changes: Changes): Promise<Shell>;
  /** The bot's own run of the tests that this persona may see. It counts for nothing. */
  test(changes: Changes): Promise<{ report: string; gist: string }>;
  /** As the manager's `play`. The picture is of its end. */
  play(changes: Changes, steps: string): Promise<{ report: string; picture?: Uint8Array }>;
  signal: AbortSignal;
}

/** A folder's copy in the sandbox. It is laid out once, and again only for other packages or after a breakdown. */
export class Mirror {
  readonly #ground: Ground;
  /** Without a manifest, what a project needs follows from its sources. */
  readonly #isLoose: boolean;
  #shell: Shell | undefined;
  #outdated = new Set<string>();
  #mayNeedMore = false;

  constructor(ground: Ground) {
    this.#ground = ground;
    this.#isLoose = ![...ground.files.keys()].some(isManifest);
  }

  /** For files that must be sent before the next command. */
  outdate(paths: Iterable<string>): void {
    const all = [...paths];
    for (const path of all) this.#outdated.add(path);
    this.noteChanged(all);
  }

  noteChanged(paths: Iterable<string>): void {
    this.#mayNeedMore ||= [...paths].some((path) => this.#isLoose || isManifest(path));
  }

  async run(command: string, changes: Changes, stdin?: Uint8Array): Promise<ShellResult> {
    const { signal } = this.#ground;
    const old = this.#shell;
    const shell = old && !this.#mayNeedMore ? old : await this.#outfit(changes);
    const paths = shell === old ? [...this.#outdated] : [];
    const files = await this.#ground.laidOut(new Map([...changes].filter(([path]) => this.#outdated.has(path))));
    this.#outdated = new Set();
    try {
      const result = await shell.run({ command, stdin, update: { files, paths } }, signal);
      const afresh =
        old && shell !== old ? ["The folder was laid out afresh for its packages, and /tmp is empty."] : [];
      return { ...result, problems: [...result.problems, ...afresh] };
    } catch (error) {
      await this.close();
      if (signal.aborted || error instanceof Refusal) throw error;
      throw new Refusal(`The command's changes are lost, and the folder is laid out afresh. ${messageOf(error)}`);
    }
  }

  async close(): Promise<void> {
    const shell = this.#shell;
    this.#shell = undefined;
    await shell?.close();
  }

  async #outfit(changes: Changes): Promise<Shell> {
    const wanted = await this.#ground.open(changes);
    this.#mayNeedMore = false;
    if (wanted.outfit === this.#shell?.outfit) return this.#shell;
    await this.close();
    this.#shell = wanted;
    return wanted;
  }
}
