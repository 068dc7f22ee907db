import { join } from "node:path";
import { secretsOf } from "../settings.ts";
import { readPaths } from "../transfer/upload.ts";
import { writeFolder } from "../transfer/write-folder.ts";
import { loadSettings } from "./environment.ts";
import { announce, createLog, warnAloud } from "./logger.ts";
import { createToolbox } from "./tools.ts";

export async function prepare(name: string, { file, out = "." }: { file: string[]; out?: string }): Promise<number> {
  const settings = loadSettings();
  const log = createLog(settings.THREADSMITH_LOG_LEVEL ?? "error", secretsOf(settings));
  const tools = createToolbox(settings, log, warnAloud);
  const recipe = await tools.recipe(name);
  const upload = await readPaths(file);
  for (const line of upload.leftOut) announce(`Left out: ${line}`);
  for (const remark of upload.remarks) announce(remark);
  const { brief, files } = await tools.prepare(recipe, upload.files, new AbortController().signal);
  await Promise.all([writeFolder(out, files), tools.cache.close()]);
  console.log(brief || "This recipe has nothing to prepare for these files.");
  for (const path of files.keys()) announce(`Wrote ${join(out, path)}`);
  return 0;
}
