// The real set-up, in a view of this machine that says it is Ubuntu. Playwright's installer downloads from loopback.
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { zipSync } from "fflate";
import { expect, onTestFinished, test } from "vitest";
import { RUN_PACKAGES } from "../../scripts/setup/packages.mjs";
import { BROWSER } from "../../src/verify/browser/browser.ts";
import { folderWith, never, open, shell } from "../sandbox/support.ts";
import { APPARMOR_ERRORS, asUbuntu, clone, execute, failing, RECORDER, restricted } from "./support.ts";

const skipping = (...names) => ({ ".threadsmith/skipped-packages.txt": names.join("\n") });
const PACKAGES = Object.keys(RUN_PACKAGES).filter((name) => name !== "chromium");

function behindAppArmor(complaint = APPARMOR_ERRORS[0]) {
  const etc = folderWith({ "os-release": "ID=ubuntu\n" });
  mkdirSync(join(etc, "apparmor.d"));
  // The trial is made by an unprivileged user, who must reach this one.
  const tools = folderWith({ bwrap: failing(complaint), apparmor_parser: RECORDER });
  chmodSync(tools, 0o755);
  const made = clone({
    files: skipping(...PACKAGES, "headless-shell"),
    within: asUbuntu({ ...restricted(), "/etc": etc, "/usr/local/bin": tools }),
    PATH: "/usr/local/bin",
  });
  return { ...made, profile: join(etc, "apparmor.d/threadsmith-bwrap") };
}

test.each(APPARMOR_ERRORS)("a yes saves and loads the profile, where bubblewrap says %s", async (complaint) => {
  const { answer, calls, profile } = behindAppArmor(complaint);
  expect(await answer("y\n")).toMatch(/AppArmor.*for every user.*Add it now\? \[Y\/n\]/s);
  expect(readFileSync(profile, "utf8")).toContain("/usr/bin/bwrap flags=(unconfined) { userns, }");
  expect(calls()).toBe("--replace /etc/apparmor.d/threadsmith-bwrap\n");
});

test("with nobody to ask or with a no, the command is only shown, and a no is remembered", async () => {
  const { answer, setup, profile } = behindAppArmor();
  expect(await setup("start")).toMatchObject({ status: 0, stderr: expect.stringContaining("sudo sh -c 'echo") });
  expect(await answer("n\n")).toContain("sudo sh -c 'echo");
  expect(await answer("y\n")).not.toContain("AppArmor");
  expect(existsSync(profile)).toBe(false);
});

test("no profile is offered for another fault", async () => {
  expect((await behindAppArmor("bwrap: No space left on device").setup("start")).stderr).not.toContain("AppArmor");
});

async function withoutChromium(status = 200) {
  const executable = (text) => [Buffer.from(text), { os: 3, attrs: 0o100755 << 16 }];
  const folder = `chrome-headless-shell-${process.arch === "arm64" ? "linux-arm64" : "linux64"}`;
  const browser = zipSync({
    // Like the real one, it looks for its files beside the path that started it.
    [`${folder}/chrome-headless-shell`]: executable('#!/bin/sh\ncat "$(dirname "$0")/resources"'),
    [`${folder}/resources`]: Buffer.from("the stand-in"),
  });
  const ffmpeg = zipSync({ "ffmpeg-linux": executable("") });
  const server = createServer(({ url }, response) =>
    response.writeHead(status).end(url.includes("ffmpeg") ? ffmpeg : browser),
  ).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return clone({
    files: skipping(...PACKAGES, "apparmor-profile"),
    within: asUbuntu(existsSync("/usr/bin/chromium") ? { "/usr/bin/chromium": "/dev/null" } : {}),
    env: { PLAYWRIGHT_DOWNLOAD_HOST: `http://127.0.0.1:${server.address().port}` },
  });
}

test("Playwright's Chromium is installed in place of the snap, once, and runs in the sandbox", async () => {
  const { setup, calls, path } = await withoutChromium();
  expect((await setup("start")).stderr).toContain("Ubuntu's Chromium is a snap");
  expect(calls()).toMatch(/^install .*libnss3/m);
  expect(calls()).not.toMatch(/ chromium\b/);
  expect(await setup("start")).toMatchObject({ status: 0, stderr: "" });

  const { headlessShell } = await import(path("dist/src/verify/browser/headless-shell.js"));
  expect((await execute([path("node_modules/.bin/chromium")], {})).stdout).toBe("the stand-in");
  const sandbox = await open({ choice: "bwrap", programs: { chromium: headlessShell } });
  expect((await sandbox.run(shell(BROWSER.probe), never)).stdout).toContain("the stand-in");
});

test("a download that fails does not stop the start, and is not tried again", async () => {
  const { setup } = await withoutChromium(404);
  expect(await setup("start")).toMatchObject({ status: 0, stderr: expect.stringContaining("Carrying on without it") });
  expect(await setup("start")).toMatchObject({ status: 0, stderr: "" });
});
