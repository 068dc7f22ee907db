import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll } from "vitest";
import { openSandbox } from "../../src/sandbox/open.ts";
import { SANDBOX_NEEDS } from "../../src/verify/languages.ts";

const ignore = () => {};
export const quiet = { debug: ignore, info: ignore, warn: ignore, error: ignore };
export const never = new AbortController().signal;

const scratch = mkdtempSync(join(tmpdir(), "threadsmith-test-"));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

/** A new folder that only its owner can enter, as a home folder is. */
export function folderWith(texts = {}) {
  const folder = mkdtempSync(join(scratch, "folder-"));
  for (const [path, text] of Object.entries(texts)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }
  return folder;
}

export const filesOf = (texts) => new Map(Object.entries(texts).map(([path, text]) => [path, Buffer.from(text)]));
export const textsOf = (files) => Object.fromEntries([...files].map(([path, b]) => [path, Buffer.from(b).toString()]));
export const shell = (script, more = {}) => ({ files: new Map(), command: ["sh", "-c", script], ...more });
export const python = (code, more = {}) => ({ files: new Map(), command: ["python3", "-c", code], ...more });

export async function open(options) {
  const opened = await openSandbox({ ...SANDBOX_NEEDS, seconds: 120, cacheDir: folderWith(), log: quiet, ...options });
  if ("advice" in opened) throw new Error(opened.advice);
  return opened.sandbox;
}

/** How many of this machine's processes are `sleep SECONDS`. Each test picks a number of its own. */
export function sleepers(seconds) {
  return readdirSync("/proc").filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8") === `sleep\0${seconds}\0`;
    } catch {
      return false;
    }
  }).length;
}
