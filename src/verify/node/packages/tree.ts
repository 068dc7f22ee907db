import { existsSync } from "node:fs";
import { lstat, mkdir, readdir, readFile, rename, rm, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { STANDS_FOR } from "./skeleton.ts";

/** What harness/packages.mjs reads. */
export interface InstalledTree {
  /** The folders that the managers made, from the project's root. */
  places: string[];
  files: number;
  bytes: number;
}

const link = (target: string, place: string) => symlink(relative(dirname(place), target), place);

/** pnpm and yarn copy a `file:` package, and so copied its bare manifest. A link leads to the real code. */
async function relink(copy: string, source: string): Promise<void> {
  const [own, nested] = [join(source, "node_modules"), join(copy, "node_modules")];
  const neighbours = copy.slice(0, copy.lastIndexOf("node_modules") + "node_modules".length);
  if (!existsSync(own)) {
    await mkdir(source, { recursive: true });
    if (copy.includes(".pnpm")) await link(neighbours, own);
    else if (existsSync(nested)) await rename(nested, own);
  }
  await rm(copy, { recursive: true });
  await link(source, copy);
}

const NOTES = [".package-lock.json", ".modules.yaml", ".yarn-integrity", ".pnpm/lock.yaml"];

/** Managers note where they fetched from, a mirror's address may hold a password, and the sandbox reads this folder. */
export async function dropPasswords(lock: string): Promise<void> {
  const paths = [lock, ...NOTES.map((name) => join(dirname(lock), "node_modules", name))];
  for (const path of paths.filter((each) => existsSync(each))) {
    await writeFile(path, (await readFile(path, "utf8")).replace(/(https?:\/\/)[^/\s"@]{1,2000}@/g, "$1"));
  }
}

/** Leads the packages that are the project's own back to it, and measures the rest. */
export async function finishTree(tree: string, folders: string[], records: string[]): Promise<InstalledTree> {
  const wanted = [...folders.map((folder) => join(folder, "node_modules")), ...records];
  const total = { files: 0, bytes: 0 };
  const copies: [copy: string, source: string][] = [];
  async function visit(path: string): Promise<void> {
    const found = await lstat(path);
    total.files++;
    total.bytes += found.size;
    if (found.isDirectory()) {
      await Promise.all((await readdir(path)).map((name) => visit(join(path, name))));
    } else if (found.isFile() && folders.length > 1 && basename(path) === "package.json") {
      const text = await readFile(path, "utf8");
      const folder = folders.find((each) => text.includes(`"${STANDS_FOR}":${JSON.stringify(each)}`));
      if (folder) copies.push([dirname(path), join(tree, folder)]);
    }
  }
  const present = () => wanted.filter((place) => existsSync(join(tree, place)));
  for (const place of present()) await visit(join(tree, place));
  for (const [copy, source] of copies.sort(([a], [b]) => b.length - a.length)) await relink(copy, source);
  return { places: present(), ...total };
}
