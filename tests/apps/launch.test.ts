import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { assetPath } from "../../src/assets.ts";
import { scratch } from "../support/process.ts";

const CRASHES_ONCE = `#!/bin/sh
echo start >> starts
[ "$(wc -l < starts)" -gt 1 ] || kill -SEGV $$
PATH="\${PATH#*:}"
exec "$(command -v chrome-headless-shell || command -v chromium)" "$@"
`;
const OPENS_A_PAGE = `const { newPage, closeBrowser } = await import(process.argv[1]);
console.log(String(await (await newPage("about:blank")).evaluate("6 * 7")));
await closeBrowser();`;

test("a browser that crashes as it starts is started once more", async () => {
  const cwd = scratch();
  writeFileSync(join(cwd, "chrome-headless-shell"), CRASHES_ONCE, { mode: 0o755 });
  const PLAYWRIGHT = createRequire(import.meta.url).resolve("playwright-core");
  const args = ["--input-type=module", "-e", OPENS_A_PAGE, assetPath("src/verify/browser/harness/pages.mjs")];
  const env = { ...process.env, PATH: `${cwd}:${process.env.PATH}`, PLAYWRIGHT };
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd, env });
  expect([stdout, readFileSync(join(cwd, "starts"), "utf8")]).toEqual(["42\n", "start\nstart\n"]);
});
