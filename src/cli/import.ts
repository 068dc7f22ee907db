import { LOCAL_PERSON, LOCAL_PLACE } from "../../adapters/terminal/terminal.ts";
import type { Place } from "../chat/platform.ts";
import { unarchive } from "../engine/unarchive.ts";
import { SetupError } from "../errors.ts";
import type { Member } from "../project/schema.ts";
import { count } from "../text/markdown.ts";
import { importFolder } from "../transfer/folder.ts";
import { withApp } from "./app.ts";
import { loadSettings } from "./environment.ts";
import { announce } from "./logger.ts";

function readOwner(typed: string | undefined): { place: Place; owner: Member } {
  if (typed === undefined) return { place: LOCAL_PLACE, owner: LOCAL_PERSON };
  const [, platform, workspace = "", id = ""] = /^(discord|slack):(\w+):(\w+)$/.exec(typed) ?? [];
  if (platform !== "discord" && platform !== "slack") {
    throw new SetupError("--owner takes ids, as discord:SERVER:USER or slack:WORKSPACE:USER.");
  }
  return { place: { platform, workspace, channel: "", private: false }, owner: { id, name: id } };
}

export async function importProjects(dir: string, options: { owner?: string }): Promise<number> {
  const { place, owner } = readOwner(options.owner);
  const { archives, leftOut } = await importFolder(dir);
  return withApp(loadSettings(), async ({ core }) => {
    for (const line of leftOut) announce(`Left out: ${line}`);
    for (const archive of archives) {
      const { name } = await unarchive(core, archive, place, owner);
      console.log(`Imported ${name} with ${count(archive.versions.length, "version")}. /resume ${name} opens it.`);
    }
    return 0;
  });
}
