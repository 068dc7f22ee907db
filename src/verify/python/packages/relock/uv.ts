import { posix } from "node:path";
import type { FileTree } from "../../../../files/file-tree.ts";
import { nameOf, pyprojectIn, workspaceMembers } from "../projects.ts";
import { folderAt } from "../requirements.ts";
import { type Bare, stringsIn } from "./manifests.ts";

const PYPI = "https://pypi.org/simple";
const PYPI_FILES = "https://files.pythonhosted.org/packages";
/** Stands in for a version that a build computes, which a lock leaves out. */
const COMPUTED = "9999";
const FROM_REGISTRY = /(name = "([^"]+)"[,\s]+(?:version = "[^"]+"[,\s]+)?source = \{ registry = ")([^"]+)/g;
const PYTHONS = /^requires-python = .*/m;
const FILE_LISTS = [/^sdist = .*\n/m, /^wheels = \[\n(?: .*\n)*\]\n/m];

/** The first source that uv would have to reach outside the project and the operator's index. */
export function foreignSource(files: FileTree, manifests: Map<string, Bare>, lock: string): string | undefined {
  for (const [folder, { project, tool, ...rest }] of manifests) {
    const { sources, ...settings } = tool.uv ?? {};
    const lines = stringsIn([{ ...project, description: "" }, settings, rest]).filter(([, line]) => line.includes("@"));
    const places = stringsIn(sources).filter(([key, value]) =>
      key === "path" ? !folderAt(files, folder, value) : !["marker", "extra", "group"].includes(key),
    );
    const [[, found] = []] = [...lines, ...places];
    if (found) return found;
  }
  return /^source = \{ (?:git|url|path) = "([^"]*)/m.exec(lock)?.[1];
}

/** A manifest that uv can read without building anything. */
export function forUv(files: FileTree, folder: string, { project, tool, ...rest }: Bare): Bare {
  const whole = pyprojectIn(files, folder);
  const members = workspaceMembers(files, folder).map((member) => posix.relative(folder, member) || ".");
  const uv = {
    ...(whole["build-system"] && { package: true }),
    ...tool.uv,
    ...(tool.uv?.workspace !== undefined && { workspace: { members } }),
  };
  const named = project ?? (nameOf(whole) ? { name: nameOf(whole) } : undefined);
  return { ...rest, project: named && { version: COMPUTED, ...named, dynamic: [] }, tool: { uv } };
}

/** PyPI serves a file under its hash, which a mirror may keep, and redirects there from a path that needs none. */
function publicAddress(name: string, address: string): string {
  const hashed = /\/\w\w\/\w\w\/\w{60}\/[^/]+$/.exec(address)?.[0];
  const file = posix.basename(address);
  const tag = file.endsWith(".whl") ? file.split("-").at(-3) : "source";
  return PYPI_FILES + (hashed ?? `/${tag}/${name[0]}/${name}/${file}`);
}

/** The lock as the owners would have got it: with their addresses in place of the operator's mirror. */
export function asOwnersLock(fresh: string, old: string): string {
  const registries = new Map([...old.matchAll(FROM_REGISTRY)].map(([, , name, registry = ""]) => [name, registry]));
  const known = [...registries.values()];
  const usual = known.includes(PYPI) ? PYPI : (known[0] ?? PYPI);
  const blocksOf = (lock: string) => lock.split(/^(?=\[\[package\]\])/m);
  const headOf = (block: string) => block.split("\n", 3).join();
  // Which wheels are listed depends on the range of Pythons.
  const isSameRange = PYTHONS.exec(fresh)?.[0] === PYTHONS.exec(old)?.[0];
  const before = new Map(blocksOf(isSameRange ? old : "").map((block) => [headOf(block), block]));

  const restored = blocksOf(fresh).map((block) => {
    const [, , name = "", registry] = [...block.matchAll(FROM_REGISTRY)][0] ?? [];
    const isFetched = /^source = \{ registry/m.test(block);
    if (!isFetched) return block.replace(`\nversion = "${COMPUTED}"\n`, "\n");
    const isMirrored = registry !== PYPI && !known.includes(registry ?? "");
    const same = before.get(headOf(block)) ?? "";
    const published = (list: string) =>
      list.replace(/(?<=url = ")[^"]+/g, (address) => (isMirrored ? publicAddress(name, address) : address));
    return FILE_LISTS.reduce(
      (text, list) => text.replace(list, (now) => list.exec(same)?.[0] ?? published(now)),
      block,
    );
  });
  return restored
    .join("")
    .replace(FROM_REGISTRY, (all, head, name, now) =>
      known.includes(now) ? all : head + (registries.get(name) ?? usual),
    );
}
