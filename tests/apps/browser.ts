import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";
import { onTestFinished } from "vitest";

/** For the length of one test. */
export async function browser() {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const launched = await chromium.launch({ executablePath, args: ["--disable-background-networking"] });
  onTestFinished(() => launched.close());
  return launched;
}
