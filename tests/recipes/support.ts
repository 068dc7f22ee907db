import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pino } from "pino";
import { onTestFinished } from "vitest";
import { toBytes } from "../../src/files/files.ts";
import { prepare } from "../../src/recipes/prepare.ts";
import { loadRecipes } from "../../src/recipes/recipes.ts";
import { openSandbox } from "../../src/sandbox/open.ts";

const cacheDir = join(tmpdir(), "threadsmith-test-cache");
const opened = await openSandbox({ choice: "auto", seconds: 60, cacheDir, log: pino({ level: "silent" }) });
if ("advice" in opened) throw new Error(opened.advice);

export const tools = { sandbox: opened.sandbox, cacheDir };
export const { recipes } = await loadRecipes();

/** Prepares files given as text or bytes by path; `text(path)` reads one of the results. */
export async function prepared(recipe, contents, using = tools) {
  const files = new Map(Object.entries(contents).map(([path, c]) => [path, typeof c === "string" ? toBytes(c) : c]));
  const result = await prepare(recipe, files, using, new AbortController().signal);
  return { ...result, text: (path) => new TextDecoder().decode(result.files.get(path)) };
}

export async function folderOf(contents) {
  const folder = await mkdtemp(join(tmpdir(), "recipes-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  for (const [path, text] of Object.entries(contents)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), text);
  }
  return folder;
}
