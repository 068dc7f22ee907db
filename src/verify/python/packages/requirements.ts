import { posix } from "node:path";
import type { FileTree } from "../../../files/file-tree.ts";
import { ManifestProblem, manifestText } from "../../packages/ecosystem.ts";

/** A package of the registry. Only these are ever shown to a tool that has the network. */
export interface Requirement {
  /** As the registry compares names: lower case, with hyphens. */
  name: string;
  extras: string[];
  line: string;
  hashes?: string[];
}

/** A folder of the project that is installed as a package. */
export interface PathDependency {
  folder: string;
  extras: string[];
}

export type Dependency = Requirement | PathDependency;

export const withoutLogin = (address: string) => address.replace(/\/\/[^/\s]*@/, "//");

/** A source that is neither the registry nor the project. */
export class ForeignSource extends ManifestProblem {
  constructor(path: string, entry: string) {
    const shown = JSON.stringify(withoutLogin(entry).slice(0, 200));
    super(`${path}: ${shown} cannot be installed. Only packages of the registry and folders of the project can be.`);
  }
}

const HEAD = /^([a-z0-9](?:[\w.-]*[a-z0-9])?)(?:\[([\w.,-]*)\])?/i;
const CONSTRAINT = /^(===?|~=|!=|[<>]=?)v?\d[\w.*+!-]*$/;
const MARKER = /^(?!.*\s-)[\w\s.'"<>=!~()*-]+$/;
const ARCHIVE = /\.(whl|zip|tar|gz|tgz|bz2)$/i;
const FOLDER = /^(?:[\w.-]+\s*@\s*(?=file:|\.))?(?:file:(?!\/))?([\w./ -]+?)(?:\[([\w\s.,-]*)\])?(?:#egg=\S+)?$/;
/** Where and how to fetch is the operator's to say. */
const INSTALLER_OPTION =
  /^(-[if]|--((extra-)?index-url|find-links|trusted-host|no-index|pre|prefer-binary|(no|only)-binary|require-hashes|use-feature))\b/;

export const canonical = (name: string) => name.toLowerCase().replace(/[_.-]+/g, "-");
const extrasIn = (list = "") => (list.match(/[\w.-]+/g) ?? []).map(canonical);

export function requirement(path: string, text: string): Requirement {
  const [wanted = "", ...markers] = text.split(";");
  const compact = wanted
    .replace(/\s+/g, " ")
    .replace(/ ?([[\](),<>=!~]) ?/g, "$1")
    .trim();
  const [head = "", given, list] = HEAD.exec(compact) ?? [];
  const constraints = compact
    .slice(head.length)
    .replace(/^\((.*)\)$/, "$1")
    .split(",")
    .filter(Boolean);
  const marker = markers.join(";").trim().replace(/\s+/g, " ");
  const isPlain = constraints.every((each) => CONSTRAINT.test(each)) && (!marker || MARKER.test(marker));
  if (!given || ARCHIVE.test(compact) || !isPlain) throw new ForeignSource(path, text);
  const [name, extras] = [canonical(given), extrasIn(list)];
  const line = `${name}${extras.length > 0 ? `[${extras}]` : ""}${constraints}${marker && `; ${marker}`}`;
  return { name, extras, line };
}

/** `place` as a folder of the project that holds a package. */
export function folderAt(files: FileTree, from: string, place: string): string | undefined {
  const folder = posix.join(from, place, ".").replace(/\/$/, "");
  const isPackage = ["pyproject.toml", "setup.py"].some((name) => files.has(posix.join(folder, name)));
  return !posix.isAbsolute(place) && (isPackage || folder === ".") ? folder : undefined;
}

/** One line as pip takes it, when it is started in the folder `home`. */
export function dependency(files: FileTree, path: string, home: string, text: string): Dependency {
  const bare = text.replace(/^(-e|--editable)[\s=]*/, "").replace(/file:\/*(\$\{PROJECT_ROOT\})|\{root:uri\}/, ".");
  const [, place, list] = FOLDER.exec(bare) ?? [];
  if (place === undefined || (bare === text && !/^\.|\//.test(place))) return requirement(path, text);
  const folder = folderAt(files, home, place) ?? folderAt(files, posix.dirname(path), place);
  if (folder === undefined) throw new ForeignSource(path, text);
  return { folder, extras: extrasIn(list) };
}

export interface Listed {
  dependencies: Dependency[];
  constraints: Requirement[];
}

/** The lines of a requirements file at `path`, with those of the files that it includes. */
export function readListed(files: FileTree, path: string, home: string, text?: string, seen = new Set([path])): Listed {
  const listed: Listed = { dependencies: [], constraints: [] };
  for (const raw of (text ?? manifestText(files, path) ?? "").replace(/\\\r?\n/g, " ").split(/\r?\n/)) {
    const uncommented = raw.replace(/(^|\s)#.*/, "");
    const hashes = [...uncommented.matchAll(/\s--hash[= ](\w+:\w+)/g)].map(([, hash = ""]) => hash);
    const line = uncommented.replace(/\s--hash[= ]\S+/g, "").trim();
    const [, option, included] = /^(-r|--requirement|-c|--constraint)[\s=]*([^\s=]\S*)$/.exec(line) ?? [];
    if (!included) {
      if (!line || INSTALLER_OPTION.test(line)) continue;
      listed.dependencies.push({ ...dependency(files, path, home, line), ...(hashes.length > 0 && { hashes }) });
      continue;
    }
    const other = posix.join(posix.dirname(path), included);
    if (!files.has(other)) throw new ManifestProblem(`${path} includes a file that is not in the project: ${line}`);
    if (seen.has(other)) continue;
    const { dependencies, constraints } = readListed(files, other, home, undefined, new Set([...seen, other]));
    listed.constraints.push(...constraints);
    if (option?.includes("-r")) listed.dependencies.push(...dependencies);
    else listed.constraints.push(...dependencies.filter((each) => "name" in each));
  }
  return listed;
}
