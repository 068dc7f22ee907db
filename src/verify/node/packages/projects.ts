import { posix } from "node:path";
import picomatch from "picomatch";
import type { FileTree } from "../../../files/file-tree.ts";
import { basename, dirname } from "../../../files/paths.ts";
import { ifReadable, manifestPath, readableManifest, settingsIn } from "./manifest.ts";

/** A folder in which a manager is run once. */
export interface Project {
  root: string;
  /** The root and its workspaces. */
  members: string[];
}

export const TEST_FILE =
  /(^|\/)([^/]*[._-]test|[^/]*\.(spec|test-d)|tests?|test[_-][^/]*|(__tests__|test)\/[^/]*)\.[cm]?[jt]sx?$/;
/** Checked by a compiler, and never run. */
export const TYPE_TEST = /\.(test-d|d)\.[cm]?tsx?$/;
const ASIDE = /(^|\/)(\.[^/]+|node_modules|vendor|examples?|samples?|templates?|(__)?fixtures?(__)?|testdata)(\/|$)/;

export const isWithin = (folder: string, path: string) => folder === "." || `${path}/`.startsWith(`${folder}/`);

/** The nearest folder with a package.json. */
export function packageOf(path: string, files: FileTree): string {
  const folder = dirname(path);
  return folder === "." || files.has(manifestPath(folder)) ? folder : packageOf(folder, files);
}

function workspacesOf(root: string, folders: string[], files: FileTree): string[] {
  const listed = readableManifest(files, root)?.workspaces;
  const globs = (
    ifReadable(() => settingsIn(files, root, "pnpm-workspace.yaml"))?.packages ??
    (Array.isArray(listed) ? listed : listed?.packages) ??
    []
  ).map((glob) => glob.replace(/^(!?)\.\//, "$1").replace(/\/(package\.json)?$/, ""));
  const ignore = globs.filter((glob) => /^!./.test(glob)).map((glob) => glob.slice(1));
  const isListed = picomatch(
    globs.filter((glob) => /^[^!]/.test(glob)),
    { ignore },
  );
  const found = folders.filter((each) => each !== root && isWithin(root, each) && isListed(posix.relative(root, each)));
  return [...new Set(found.flatMap((member) => [member, ...workspacesOf(member, folders, files)]))];
}

/** The root's, and below it those that have tests or that the root's scripts lead to. With no root, the topmost. */
export function projectsOf(files: FileTree): Project[] {
  const folders = files.paths
    .filter((path) => basename(path) === "package.json" && !/(^|\/)node_modules\//.test(path))
    .map(dirname)
    .sort((a, b) => Number(b === ".") - Number(a === ".") || a.length - b.length);
  const tested = new Set(files.paths.filter((path) => TEST_FILE.test(path)).map((path) => packageOf(path, files)));
  const scripts = Object.values(readableManifest(files, ".")?.scripts ?? {}).join("\n");
  const named = [...scripts.matchAll(/(?:\bcd|--prefix|--cwd|--dir|-C)[ =]+["']?([\w./-]+)/g)].map(([, folder = ""]) =>
    posix.join(folder, ".").replace(/\/$/, ""),
  );
  const projects: Project[] = [];
  for (const root of folders) {
    if (projects.some(({ members }) => members.includes(root))) continue;
    const isTopmost = !projects.some((project) => isWithin(project.root, root));
    const hasSuite = () => tested.has(root) && !/(^|\/)(tests?|__tests__)(\/|$)/.test(root);
    if (ASIDE.test(root) || !(isTopmost || named.includes(root) || hasSuite())) continue;
    projects.push({ root, members: [root, ...workspacesOf(root, folders, files)] });
  }
  return projects;
}
