import { createHash } from "node:crypto";
import { assetPath } from "../../../../src/assets.ts";
import { type Env, folderWith, startProgram, THREADSMITH, UNCAPPED } from "../../support/programs.ts";
import { startOf } from "../task.ts";
import { type Arm, runOut } from "./arm.ts";
import { folderOf, treeIn } from "./folder.ts";

/** A digest of the code and the prompts as they lie on disk now. */
export function currentBuild(): string {
  const hash = createHash("sha256");
  for (const dir of ["dist/src", "dist/adapters", "src/personas/prompts"]) {
    const files = treeIn(assetPath(dir));
    for (const path of files.paths) hash.update(files.bytes(path));
  }
  return hash.digest("hex").slice(0, 8);
}

export const threadsmith =
  (settings: Env): Arm =>
  async ({ task, url, timeUp, contextTokens, outputTokens }) => {
    const dir = folderOf(startOf(task));
    const commands = Object.entries(task.repository ?? {}).flatMap(([name, value]) =>
      value ? [`--${name}=${value}`] : [],
    );
    const args = ["run", "--file", dir, "--out", dir, ...commands, "--json", "--", task.text];
    const tool = startProgram([...THREADSMITH, ...args], folderWith(), {
      ...UNCAPPED,
      ...settings,
      OPENAI_BASE_URL: url,
      THREADSMITH_MODEL: "benchmark",
      THREADSMITH_CONTEXT_TOKENS: String(contextTokens),
      THREADSMITH_OUTPUT_TOKENS: outputTokens?.toString(),
    });
    // When its tokens are spent it ends by itself, and only then delivers.
    const { wasStopped, output } = await runOut(tool, timeUp);
    if (!tool.output.stdout && !wasStopped) throw new Error(`Threadsmith gave no verdict:\n${tool.lastWords()}`);
    const { verdict, elsewhere } = JSON.parse(tool.output.stdout || "{}");
    return { files: treeIn(elsewhere ?? dir), claimsPass: verdict === "PASS", output };
  };
