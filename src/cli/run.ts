import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { SetupError } from "../errors.ts";
import { modesOf } from "../files/files.ts";
import { typed } from "../invocation.ts";
import { currentEvidence, type Head } from "../project/head.ts";
import { testTally } from "../project/messages/evidence.ts";
import { figuresOf } from "../project/messages/verdict.ts";
import { baselineFiles, changedFiles, deliveredFiles, overlay, pathsOf } from "../project/tree.ts";
import { readPaths } from "../transfer/upload.ts";
import { type App, withApp } from "./app.ts";
import { loadSettingsWithModel } from "./environment.ts";
import { announce } from "./logger.ts";
import { OutFolder } from "./out-folder.ts";
import { openUnattended } from "./unattended.ts";

interface RunOptions {
  name?: string;
  recipe?: string;
  file?: string[];
  test?: string;
  setup?: string;
  out?: string;
  json?: boolean;
}

export async function run(words: string[], options: RunOptions): Promise<number> {
  const request = words.join(" ").trim();
  if (!request) throw new SetupError(`Say what to build, as in ${typed('run "Make an analog clock"')}.`);
  const missing = options.file?.find((path) => !existsSync(path));
  if (missing) throw new SetupError(`--file ${missing}: there is no such file or folder.`);
  if (options.out && existsSync(options.out) && !statSync(options.out).isDirectory()) {
    throw new SetupError(`--out ${options.out}: that is a file. Name a folder.`);
  }
  const settings = await loadSettingsWithModel();
  const upload = await readPaths(options.file ?? []);
  const projects = join(settings.THREADSMITH_DATA_DIR, "projects");
  const out = options.out ? await OutFolder.open(options.out, upload.files, projects) : undefined;

  return withApp(settings, async (app) => {
    await app.work();
    const { entry, atRest } = await openUnattended(app);
    const { name, recipe, test, setup } = options;
    const { id } = await entry.start({ request, name, recipe, upload, test, setup, loop: { kind: "auto" } });
    return deliver(app, await atRest(id), out, options.json);
  });
}

async function deliver({ core }: App, head: Head, out?: OutFolder, json?: boolean): Promise<number> {
  const evidence = currentEvidence(head);
  if (head.turn?.state === "asking") {
    announce(
      `Nobody is here to allow ${head.turn.packages.join(", ")}. Name them in THREADSMITH_ALLOWED_PACKAGES if you trust them.`,
    );
  }
  let elsewhere: string | undefined;
  if (out && head.version) {
    const files = overlay(evidence?.outputs.filter(() => head.recipe !== "program") ?? [], deliveredFiles(head));
    const baseline = baselineFiles(head);
    const kept = new Set(pathsOf(files));
    const { folder, obstacle } = await out.deliver({
      name: `${head.name}_v${head.version.number}`,
      files: await core.projects.contents(head.id).read(files),
      modes: modesOf(files),
      changed: new Set(pathsOf(changedFiles(baseline, files))),
      deleted: pathsOf(baseline).filter((path) => !kept.has(path)),
    });
    announce(`${obstacle ? `${obstacle} ` : ""}Version ${head.version.number} is in ${folder}.`);
    if (obstacle) elsewhere = folder;
  }
  const result = {
    project: head.name,
    verdict: (head.phase === "done" && head.verdict?.is) || "BLOCKED",
    version: head.version?.number ?? 0,
    ...figuresOf(head),
    tokens: await core.ledger.spent(head.id),
    elsewhere,
  };
  const reached = head.version ? `version ${result.version}, ${testTally(evidence)}` : "no version was written";
  const line = `${result.verdict}: ${head.name}, ${reached}, ${result.tokens} tokens`;
  console.log(json ? JSON.stringify(result) : line);
  return result.verdict === "PASS" && !elsewhere ? 0 : 1;
}
