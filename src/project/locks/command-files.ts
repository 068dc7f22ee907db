import picomatch from "picomatch";
import { z } from "zod";
import type { FileTree } from "../../files/file-tree.ts";
import { dirname, normalize } from "../../files/paths.ts";
import { jsonIn } from "../../text/json.ts";
import { isLockFile, isManifest, isRunnerConfig, isTestFile } from "../../verify/conventions.ts";
import { languageOf } from "../../verify/languages.ts";
import { scriptsOf } from "../../verify/node/scripts.ts";

const Manifest = z.object({ name: z.string().optional(), scripts: z.record(z.string(), z.string()).default({}) });

/** What stands before a file that is run: the start of a command, or an interpreter and its flags. */
const RUNS =
  /(^|[;&|(\n]|\b(\w{0,9}sh|python[\d.]{0,9}|node|tsx|deno|bun|ruby|perl|php|lua|source|run|exec))\s{0,40}((-|\w{1,60}=)\S{0,200}\s{1,40}){0,20}["']?$/;
const LOOKED_BACK = 500;
const WORD = /[^\s;&|()<>"'`=,[\]]+/g;
const SCRIPT = /\.(sh|bash|mk)$|(^|\/)(GNUm|[Mm])akefile$/;
const PROGRAM = /(^|\/)(script|main|__main__|app|cli|index|server|game)\.\w+$/;
const SETTINGS = /\.(json|toml|ini|cfg|ya?ml|config\.\w+)$/;
const CHECKS = /(^|[\W_])(tests?|checks?|verify|specs?|lint|expected|golden)([\W_]|$)|Tests?\./;

/** A pattern that picks tests. Others pick what is linted or compiled. */
const PICKS_TESTS = /(^|[\W_])(tests?|specs?)([\W_]|$)|(^|\/)t\//;

const runnerConfigs = new WeakMap<readonly string[], string[]>();

function runnerConfigsIn({ paths }: FileTree): string[] {
  const found = runnerConfigs.get(paths) ?? paths.filter(isRunnerConfig);
  runnerConfigs.set(paths, found);
  return found;
}

export function manifestOf(files: FileTree, folder = ".") {
  return jsonIn(files.text(normalize(`${folder}/package.json`))?.trimStart() ?? "", Manifest) ?? Manifest.parse({});
}

/** The command, and each script of package.json that it leads to. */
function withPackageScripts(given: string[], files: FileTree, folder: string): Set<string> {
  const scripts = new Map(Object.entries(manifestOf(files, folder).scripts));
  const commands = new Set(given);
  for (const each of commands) {
    for (const [, name] of each.matchAll(/\b(?:npm|yarn|pnpm)(?: +(?:run|run-script|-\S+))* +([\w:.-]+)/g)) {
      for (const stage of ["pre", "", "post"]) commands.add(scripts.get(stage + (name === "t" ? "test" : name)) ?? "");
    }
  }
  return commands;
}

/** Each command with the folder that it starts in. The test scripts of a monorepo's packages count under any command. */
function callsOf(commands: (string | undefined)[], files: FileTree): [command: string, folder: string][] {
  const given = commands.some(Boolean) ? commands.map((each = "") => each) : ["npm test"];
  const packages = scriptsOf(files).homes.map(({ folder }) => folder);
  return [...new Set([".", ...packages])].flatMap((folder) =>
    [...withPackageScripts(folder === "." ? given : ["npm test"], files, folder)].map((each): [string, string] => [
      each,
      folder,
    ]),
  );
}

/** The files that a text mentions, from the root or from `folder`, or as Python modules. */
function mentions(text: string, folders: string[], files: FileTree): { path: string; at: number }[] {
  return [...text.matchAll(WORD)].flatMap(({ 0: word, index: at }) => {
    const name = word.replace(/^(\$\{?\w+\}?|<rootDir>)\//, "");
    const module = text.endsWith("-m ", at) ? [`${name.replaceAll(".", "/")}.py`] : [];
    const paths = folders.flatMap((folder) => [name, ...module].map((each) => normalize(`${folder}/${each}`)));
    return paths.filter((path) => files.has(path)).map((path) => ({ path, at }));
  });
}

function testsPickedBy(text: string, folders: string[], files: FileTree): string[] {
  const patterns = (text.match(WORD) ?? []).filter(
    (word) => /^(?=.*\*)[\w.*/-]{1,100}$/.test(word) && PICKS_TESTS.test(word),
  );
  if (patterns.length === 0) return [];
  const isPicked = picomatch(folders.flatMap((folder) => patterns.map((each) => normalize(`${folder}/${each}`))));
  return files.paths.filter((path) => isPicked(path));
}

/** A command may start the program itself: it is the only source, is named as programs are, or has its output read. */
function isTriedOut(path: string, rest: string, files: FileTree): boolean {
  const isOnly = !files.paths.some((other) => other !== path && languageOf(other) && !isTestFile(other));
  return isOnly || PROGRAM.test(path) || /^[^;&]*(?<!\|)[|<>](?!\|)/.test(rest.replace("2>&1", ""));
}

/**
 * The files that make up a test command: those that it runs, and the scripts, settings and checks that those name.
 * A compiler's input, or a program that a script tries out, is what is being tested, and is not among them.
 */
export function commandFiles(commands: (string | undefined)[], files: FileTree): string[] {
  const isScript = (path: string) => SCRIPT.test(path) || /^#!.*\b(ba|da|z)?sh\b/.test(files.text(path) ?? "");
  const isMachinery = (path: string) => isScript(path) || SETTINGS.test(path) || CHECKS.test(path);
  const found = new Set(runnerConfigsIn(files));
  for (const [each, start] of callsOf(commands, files)) {
    const folders = [
      start,
      ...[...each.matchAll(/(?:\bcd|-C) +([\w./-]+)/g)].map(([, folder]) => `${start}/${folder}`),
    ];
    const implied = /\bmake\b/.test(each) ? " GNUmakefile makefile Makefile" : "";
    for (const path of testsPickedBy(each, folders, files)) found.add(path);
    for (const { path, at } of mentions(each + implied, folders, files)) {
      if (
        isMachinery(path) ||
        (RUNS.test(each.slice(Math.max(0, at - LOOKED_BACK), at)) &&
          !isTriedOut(path, each.slice(at, at + LOOKED_BACK), files))
      )
        found.add(path);
    }
  }
  for (const file of found) {
    if (!isScript(file) && !isRunnerConfig(file)) continue;
    if (isScript(file))
      for (const path of testsPickedBy(files.text(file) ?? "", [dirname(file)], files)) found.add(path);
    for (const { path } of mentions(files.text(file) ?? "", [".", dirname(file)], files)) {
      if (isMachinery(path)) found.add(path);
    }
  }
  // The Coder may add a package. A language undoes its changes to the runner's settings in a manifest.
  return [...found].filter((path) => !isManifest(path) && !isLockFile(path));
}
