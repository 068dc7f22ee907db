import { readFile } from "node:fs/promises";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { assetPath } from "../../../assets.ts";
import { toBytes } from "../../../files/files.ts";
import type { Sandbox } from "../../../sandbox/sandbox.ts";
import { Unavailable } from "../../packages/ecosystem.ts";
import type { Requirement } from "./requirements.ts";

const Survey = z.object({
  states: z.array(z.enum(["needless", "present", "lacking"])),
  suits: z.array(z.boolean()),
  version: z.string(),
  platform: z.string().nullable(),
});
type Survey = z.infer<typeof Survey>;
export type Interpreter = Pick<Survey, "version" | "platform">;

const answers = new WeakMap<Sandbox, LRUCache<string, Survey>>();

/** What the sandbox's Python makes of each requirement, and of each range of Python's versions. */
export async function survey(sandbox: Sandbox, requirements: Requirement[], pythons: string[], signal: AbortSignal) {
  const question = JSON.stringify({ requirements, pythons });
  const known = answers.get(sandbox) ?? new LRUCache<string, Survey>({ max: 100 });
  answers.set(sandbox, known);
  const before = known.get(question);
  if (before) return before;
  const script = await readFile(assetPath("src", "verify", "python", "packages", "survey.py"), "utf8");
  const job = { files: new Map(), command: ["python3", "-I", "-c", script], stdin: toBytes(question), seconds: 60 };
  const result = await sandbox.run(job, signal);
  if (result.exitCode !== 0) throw new Unavailable(`The sandbox's Python does not work: ${result.stderr.slice(-300)}`);
  const answer = Survey.parse(JSON.parse(result.stdout));
  known.set(question, answer);
  return answer;
}
