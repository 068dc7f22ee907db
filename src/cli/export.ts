import { archiveOf } from "../engine/archive.ts";
import { count } from "../text/markdown.ts";
import { withApp } from "./app.ts";
import { loadSettings } from "./environment.ts";
import { findProject } from "./find-project.ts";

export function exportProject(name: string, dir: string, { git }: { git?: boolean }): Promise<number> {
  return withApp(loadSettings(), async ({ core: { projects } }) => {
    const archive = await archiveOf(projects, await findProject(projects, name));
    const write = git
      ? (await import("../transfer/history.ts")).exportGit
      : (await import("../transfer/folder.ts")).exportFolder;
    await write(archive, dir);
    console.log(`Wrote ${count(archive.versions.length, "version")} of ${archive.name} to ${dir}.`);
    return 0;
  });
}
