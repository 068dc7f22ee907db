import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { Refusal } from "../errors.ts";
import { checkName, nameFromRequest } from "../files/names.ts";
import type { Archive } from "./archive.ts";
import { explainDiskErrors, fillNewFolder, writeFiles } from "./disk.ts";
import { layOut } from "./layout.ts";
import { MANIFEST_NAME } from "./manifest.ts";
import { isNumberedProject, readNumberedProject } from "./numbered.ts";
import { restoreExport } from "./restore.ts";
import type { Imported } from "./saved.ts";

interface Projects {
  archives: Archive[];
  /** Each is "name (reason)". */
  leftOut: string[];
}

/** Writes the plain folder of versioned files, whole or not at all. */
export function exportFolder(archive: Archive, dir: string): Promise<void> {
  return fillNewFolder(dir, (staging) => writeFiles(staging, layOut(archive)));
}

/** Reads one project, ours or AutoGen IterativeCoding's, or a folder of them. */
export function importFolder(dir: string): Promise<Projects> {
  return explainDiskErrors(async () => {
    const project = await readProject(dir);
    return project ? { archives: [project.archive], leftOut: project.leftOut } : readProjects(dir);
  });
}

async function readProject(dir: string): Promise<Imported | undefined> {
  const names = (await readdir(dir)).sort();
  const ours = names.includes(MANIFEST_NAME);
  if (!ours && !isNumberedProject(names)) return undefined;
  const { archive, leftOut } = await (ours ? restoreExport(dir) : readNumberedProject(dir, names));
  return { archive: { ...archive, name: usableName(archive.name) }, leftOut };
}

/** A name that no project may have is no reason to lose the project. */
function usableName(name: string): string {
  try {
    return checkName(name);
  } catch {
    return nameFromRequest(name);
  }
}

/** One unreadable project is named, and does not hold up the rest. */
async function readProjects(dir: string): Promise<Projects> {
  const found: Projects = { archives: [], leftOut: [] };
  const unreadable: string[] = [];
  for (const child of await readdir(dir, { withFileTypes: true })) {
    try {
      const project = child.isDirectory() && (await explainDiskErrors(() => readProject(join(dir, child.name))));
      if (project) {
        found.archives.push(project.archive);
        found.leftOut.push(...project.leftOut.map((item) => `${child.name}: ${item}`));
      } else found.leftOut.push(`${child.name} (not a project)`);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      unreadable.push(`${child.name} (${error.message})`);
    }
  }
  if (found.archives.length > 0) return { ...found, leftOut: [...unreadable, ...found.leftOut] };
  if (unreadable.length > 0) throw new Refusal(`No project in ${dir} can be read: ${unreadable.join(", ")}`);
  throw new Refusal(
    `${dir} is not a project: neither it nor a folder in it holds ${MANIFEST_NAME}, MasterPlan.txt or script_vN.py. ` +
      "To start from ordinary files, use `threadsmith run --file`.",
  );
}
