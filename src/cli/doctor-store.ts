import { constants, existsSync } from "node:fs";
import { access, statfs } from "node:fs/promises";
import { dirname, join } from "node:path";
import { findCorruption, sqlitePath } from "../../storage/sqlite.ts";
import type { Finding } from "../chat/platform.ts";
import { keys } from "../engine/store/keys.ts";
import { Projects } from "../engine/store/projects.ts";
import { DamagedRecord, FORMAT, Records } from "../engine/store/records.ts";
import { formatBytes } from "../files/limits.ts";
import type { Settings } from "../settings.ts";
import { count } from "../text/markdown.ts";
import { openBackend } from "./backend.ts";
import { createLog } from "./logger.ts";

const LEAST_FREE_BYTES = 256 * 1024 * 1024;
const RESTORE = "Restore a backup (docs/operating.md).";

/** Creates no SQLite store where there is none. */
export async function checkStore(settings: Settings): Promise<Finding[]> {
  if (settings.THREADSMITH_DATABASE_URL) return checkRecords(settings);
  const subject = "Store";
  const dir = settings.THREADSMITH_DATA_DIR;
  const path = sqlitePath(dir);
  const disk = await checkDisk(path);
  if (!existsSync(path)) return [disk, { ok: true, subject, detail: `There is none yet. It will be ${path}.` }];
  const corruption = await findCorruption(dir);
  if (corruption) return [disk, { ok: false, subject, detail: `${path} is damaged: ${corruption}.`, fix: RESTORE }];
  return [disk, ...(await checkRecords(settings))];
}

async function checkDisk(path: string): Promise<Finding> {
  const subject = "Disk";
  let nearest = dirname(path);
  while (!existsSync(nearest)) nearest = dirname(nearest);
  // The final slash makes sure that it is a folder.
  for (const needed of [join(nearest, "/"), ...[path].filter(existsSync)]) {
    try {
      await access(needed, constants.R_OK | constants.W_OK);
    } catch {
      const fix = "Set THREADSMITH_DATA_DIR to a folder that this user owns, with all that is in it.";
      return { ok: false, subject, detail: `${needed} cannot be written.`, fix };
    }
  }
  const { bavail, bsize } = await statfs(nearest);
  const ok = bavail * bsize >= LEAST_FREE_BYTES;
  const fix = ok ? undefined : `Free at least ${formatBytes(LEAST_FREE_BYTES)}, or move THREADSMITH_DATA_DIR.`;
  return { ok, subject, detail: `${formatBytes(bavail * bsize)} are free at ${nearest}.`, fix };
}

/** Opening the store checks its format. Then each project's head, history, inbox and account are read. */
async function checkRecords(settings: Settings): Promise<Finding[]> {
  const backend = await openBackend(settings, createLog("silent", []));
  try {
    const projects = new Projects(new Records(backend.store));
    const listings = await projects.all();
    const findings: Finding[] = [
      {
        ok: true,
        subject: "Store",
        detail: `It opens, has format ${FORMAT} and holds ${count(listings.length, "project")}.`,
      },
    ];
    for (const { id, name } of listings) {
      try {
        await projects.contents(id).history((await projects.head(id))?.history);
        await projects.records.get(keys.inbox(id));
        await projects.records.get(keys.account(id));
      } catch (error) {
        if (!(error instanceof DamagedRecord)) throw error;
        findings.push({ ok: false, subject: `Project ${name}`, detail: error.message, fix: RESTORE });
      }
    }
    return findings;
  } finally {
    await backend.close();
  }
}
