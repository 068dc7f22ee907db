import picomatch from "picomatch";
import { FileTree } from "../../files/file-tree.ts";
import { toText } from "../../files/files.ts";
import { dirname, normalize, withoutExtension } from "../../files/paths.ts";
import { isLockFile, isManifest, isRunnerConfig, isTestFile } from "../../verify/conventions.ts";
import { languageOf } from "../../verify/languages.ts";
import { commandFiles } from "./command-files.ts";
import { ComparedData } from "./compared-data.ts";
import { unusualTests } from "./unusual-tests.ts";

/** Why a file is locked. */
export type Lock = "test" | "data" | "runner" | "command" | "lockFile" | "protected";

export interface LockBasis {
  /** What the manager brought. */
  baseline: FileTree;
  /** The Tester's files, by path. Null for a test of the baseline's that it deleted. */
  testers?: ReadonlyMap<string, string | null>;
  /** The test and set-up commands that were set by hand. */
  commands?: (string | undefined)[];
  /** What the approved plan lets the Tester change. */
  testsToChange?: readonly string[];
  /** Globs where no model writes. */
  protect?: readonly string[];
  /** Paths that are known to be locked, for a caller that does not have the baseline. */
  known?: readonly string[];
}

const REASONS: Record<Lock, string> = {
  test: "a locked test",
  data: "data that the tests compare against",
  runner: "a setting of the test runner",
  command: "part of the test command",
  lockFile: "a lock file, which follows the manifest by itself",
  protected: "protected",
};

/** Where `threadsmith evolve` never writes, since nobody approves its plan: whatever says how things are built and checked. */
export const UNATTENDED = [
  "{package.json,pnpm-workspace.yaml,pyproject.toml,setup.cfg,setup.py,Cargo.toml,.coveragerc}",
  "{GNUmakefile,makefile,Makefile,justfile,Justfile,Rakefile}",
  "{tsconfig*.json,vite.config.*,babel.config.*,.babelrc*}",
  "/{.ci,.github,.circleci}",
  "{.git*,.env,.env.*,node_modules,__pycache__}",
];

/** Compiled or installed code, which would be loaded in place of a source or a package. */
const ARTEFACT = /(^|\/)(__pycache__|node_modules|[^/]*\.(dist|egg)-info)\/|\.py[co]$/;
const MODULE_ENDING = /(\/__init__\.py|\/index\.[cm]?[jt]sx?|(\.[\w-]+)?\.so|\.py|\.[cm]?[jt]sx?)$/;

const surveys = new WeakMap<FileTree, { byName: Map<string, Lock>; data: ComparedData; links: string[] }>();

/** Whether a manager's file belongs with the tests, as far as its name tells. */
function isLockedByName(path: string): boolean {
  return isTestFile(path) || isRunnerConfig(path);
}

/** Sorts an upload, of which only the names are known, into the tests' side and the program's. */
export function belongsWithTests(paths: string[], command: string | undefined): (path: string) => boolean {
  const named = command ? commandFiles([command], new FileTree().with(paths.map((path) => [path, ""]))) : [];
  return (path) => isLockedByName(path) || named.includes(path);
}

/** As in .gitignore, a folder stands for all that is in it, and a pattern with no slash matches at any depth. */
export function protectedBy(glob: string): (path: string) => boolean {
  const pattern = glob.replace(/(?<!\/)\/+$/, "");
  const anchored = pattern.includes("/") ? pattern.replace(/^\.?\//, "") : `**/${pattern}`;
  return picomatch([anchored, `${anchored}/**`], { dot: true });
}

/** The one answer to "may this persona change this path?". */
export class Locks {
  private readonly basis: LockBasis;
  private readonly locked: Map<string, Lock>;
  private readonly guards: ((path: string) => boolean)[];

  constructor(basis: LockBasis) {
    const { baseline, testers = new Map<string, string>(), commands = [], protect = [] } = basis;
    const { byName, data, links } = survey(baseline);
    const as = (lock: Lock, paths: Iterable<string>) => [...paths].map((path) => [path, lock] as const);
    const named = new Map([
      ...as("command", commandFiles(commands, baseline)),
      ...as("data", data.files([...testers.values()].map((text) => text ?? ""))),
      ...as("test", testers.keys()),
      ...as("protected", basis.known ?? []),
      ...byName,
    ]);
    this.basis = basis;
    this.guards = protect.map(protectedBy);
    const isGuarded = (path: string) => named.has(path) || this.guards.some((guard) => guard(path));
    this.locked = new Map([...as("data", linkTargets(baseline, links.filter(isGuarded))), ...named]);
  }

  /** The existing files that are locked. */
  get paths(): ReadonlySet<string> {
    return new Set(this.locked.keys());
  }

  /** Why the persona may not write there, as "it is ...". Undefined if it may. */
  refusal(persona: "coder" | "tester", path: string): string | undefined {
    const { baseline, testers, testsToChange } = this.basis;
    const lock = this.lockOn(path);
    if (persona === "coder") return lock && REASONS[lock];
    if (testers?.has(path) || (testsToChange?.includes(path) && this.canUnlock(path))) return undefined;
    if (lock) return `${REASONS[lock]}, and the plan does not list it under "Tests to change"`;
    return isTestFile(path) && !baseline.has(path) ? undefined : "not a test";
  }

  /** Whether a plan may hand this file to the Tester. */
  canUnlock(path: string): boolean {
    const lock = this.lockOn(path);
    return lock === "test" || lock === "data" || (lock === "runner" && this.locked.has(path) && isTestFile(path));
  }

  /** The files as the tests get them: what a model changed is undone wherever it could steer, shadow or replace them. */
  enforce(files: FileTree, entry: string): { files: FileTree; undone: string[] } {
    const { baseline, testers } = this.basis;
    const paths = [...this.locked.keys()];
    const isInTheWay = (path: string) =>
      paths.some((locked) => locked.startsWith(`${path}/`) || path.startsWith(`${locked}/`));
    const shadows = (path: string) => {
      const module = path.replace(MODULE_ENDING, "");
      const isModule = (locked: string) =>
        locked.startsWith(module) && languageOf(locked) && withoutExtension(locked) === module;
      return module !== path && !baseline.has(path) && paths.some(isModule);
    };
    const steers = (path: string) =>
      (this.lockOn(path) !== undefined && !isLockFile(path)) ||
      ARTEFACT.test(path) ||
      isInTheWay(path) ||
      (path !== entry && (isTestFile(path) || shadows(path)));
    const undone = files.changedSince(baseline).filter((path) => !testers?.has(path) && steers(path));
    return { files: files.withFrom(baseline, undone), undone };
  }

  private lockOn(path: string): Lock | undefined {
    if (this.guards.some((guard) => guard(path))) return "protected";
    if (isLockFile(path) && !isTestFile(path)) return "lockFile";
    return isRunnerConfig(path) ? "runner" : this.locked.get(path);
  }
}

/** What follows from the baseline alone, which in a large one is worth keeping. */
function survey(baseline: FileTree) {
  const known = surveys.get(baseline);
  if (known) return known;
  const tests = new Set([
    ...baseline.paths.filter(isTestFile),
    ...unusualTests(baseline).filter((path) => !isManifest(path)),
  ]);
  const found = {
    byName: new Map(
      [...tests, ...baseline.paths.filter(isRunnerConfig)].map((path): [string, Lock] => [
        path,
        tests.has(path) ? "test" : "runner",
      ]),
    ),
    data: new ComparedData(baseline, (path) => tests.has(path)),
    links: baseline.paths.filter((path) => baseline.mode(path) === "link"),
  };
  surveys.set(baseline, found);
  return found;
}

/** The data that locked links lead to. A link to the program does not lock the program. */
function linkTargets(baseline: FileTree, links: string[]): string[] {
  return links.flatMap((link) => {
    const target = normalize(`${dirname(link)}/${toText(baseline.bytes(link) ?? new Uint8Array())}/`);
    const reached = baseline.paths.filter((path) => `${path}/`.startsWith(target));
    const isProgram = (path: string) => (languageOf(path) || isManifest(path)) && !languageOf(link)?.tests.test(link);
    return reached.filter((path) => !isProgram(path));
  });
}
