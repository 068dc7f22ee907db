import { isDeepStrictEqual } from "node:util";
import { parse, stringify } from "smol-toml";
import type { FileTree } from "../../files/file-tree.ts";
import { basename } from "../../files/paths.ts";
import { iniSections } from "./packages/ini.ts";

type Table = Record<string, unknown>;

const RUNNER_TABLES = [
  ["tool", "pytest"],
  ["tool", "coverage"],
  ["tool", "tox"],
  ["project", "entry-points", "pytest11"],
];
const RUNNER_SECTION = /^\[(tool:pytest|pytest|coverage:|tox:|testenv)/;

const isTable = (value: unknown): value is Table => typeof value === "object" && value !== null;
const at = (table: unknown, keys: string[]) =>
  keys.reduce((each, key) => (isTable(each) ? each[key] : undefined), table);

function put(table: unknown, [key = "", ...rest]: string[], value: unknown): Table {
  const { [key]: old, ...others } = isTable(table) ? table : {};
  const inner = rest.length > 0 ? put(old, rest, value) : value;
  return inner === undefined ? others : { ...others, [key]: inner };
}

function tomlOf(text: string | undefined): Table | undefined {
  try {
    return parse(text?.replace(/^\uFEFF/, "") ?? "");
  } catch {
    return undefined;
  }
}

function restoredToml(text: string, original: string | undefined): string {
  const [changed, owners] = [tomlOf(text), tomlOf(original)];
  if (!changed) return original ?? "";
  const tables = original === undefined ? RUNNER_TABLES : [...RUNNER_TABLES, ["build-system"]];
  const differing = tables.filter((keys) => !isDeepStrictEqual(at(changed, keys), at(owners, keys)));
  if (differing.length === 0) return text;
  return stringify(differing.reduce((table, keys) => put(table, keys, at(owners, keys)), changed));
}

function restoredIni(text: string, original = ""): string {
  const sections = (source: string, isRunners: boolean) =>
    iniSections(source.replace(/^\uFEFF/, "").replace(/^[ \t]+(?=\[tool:pytest\])/gm, "")).filter(
      (section) => RUNNER_SECTION.test(section) === isRunners,
    );
  if (isDeepStrictEqual(sections(text, true), sections(original, true))) return text;
  return [...sections(text, false), ...sections(original, true)].join("\n");
}

/** With the runner's settings in these manifests as the baseline has them. */
export function withOwnersSettings(files: FileTree, baseline: FileTree, changed: string[]): FileTree {
  return files.with(
    changed.flatMap((path): [string, string][] => {
      const restore = { "pyproject.toml": restoredToml, "setup.cfg": restoredIni }[basename(path)];
      if (typeof restore !== "function") return [];
      const [text, original] = [files.text(path), baseline.text(path)];
      return [[path, text === undefined ? (original ?? "") : restore(text, original)]];
    }),
  );
}

/** pytest's settings in this file, as text. Undefined if it holds none. */
export function pytestSettings(files: FileTree, path: string): string | undefined {
  const name = basename(path);
  if (/^\.?pytest\.(ini|toml)$/.test(name)) return files.text(path) ?? "";
  if (name === "tox.ini" || name === "setup.cfg") {
    return iniSections(files.text(path) ?? "").find((section) => /^\[(tool:)?pytest\]/.test(section));
  }
  const table = name === "pyproject.toml" ? at(tomlOf(files.text(path)), ["tool", "pytest"]) : undefined;
  return isTable(table) ? stringify(table) : undefined;
}

/** The words of one of pytest's settings, written as INI or as TOML. */
export function wordsOf(settings: string, key: string): string[] {
  const value = new RegExp(`^${key}\\s*=(.*(?:\\r?\\n[ \\t]+.*)*)`, "m").exec(settings)?.[1] ?? "";
  return value.match(/[^\s"',[\]]+/g) ?? [];
}

/** Of a model's settings, only where the program lies is taken: that switches no test off. */
export function namedImportRoots(files: FileTree): string[] {
  const settings = at(tomlOf(files.text("pyproject.toml")), ["tool", "pytest"]);
  const roots = at(settings, ["ini_options", "pythonpath"]) ?? at(settings, ["pythonpath"]) ?? [];
  return [roots].flat().flatMap((root) => String(root).split(/\s+/));
}
