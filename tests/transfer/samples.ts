import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import AdmZip from "adm-zip";
import { onTestFinished } from "vitest";
import { toBytes } from "../../src/files/files.ts";
import { committerOf } from "../../src/transfer/branch.ts";
import { pushVersions } from "../../src/transfer/push.ts";

export const PICTURE = Uint8Array.from({ length: 700 }, (_, index) => (index * index) % 251);

export function filesOf(contents) {
  return new Map(
    Object.entries(contents).map(([path, body]) => [path, typeof body === "string" ? toBytes(body) : body]),
  );
}

/** A folder with these files, removed when the test ends. */
export function folderOf(contents = {}) {
  const dir = mkdtempSync(join(tmpdir(), "transfer-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  for (const [path, bytes] of filesOf(contents)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), bytes);
  }
  return dir;
}

/** Every file in a folder, outside .git. */
export function contentsOf(dir) {
  const paths = readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(dir, join(entry.parentPath, entry.name)))
    .filter((path) => !path.startsWith(".git/"));
  return new Map(paths.map((path) => [path, new Uint8Array(readFileSync(join(dir, path)))]));
}

/** A project with one version for each set of files. If `existing`, the first is the work as it came. */
export function archiveOf(history, { existing = false } = {}) {
  return {
    name: "clock",
    request: "An analog clock",
    recipe: "program",
    phase: "reviewing",
    notes: ["Use a dark face"],
    testCommand: "pytest -q",
    plans: [{ revision: 1, text: "1. Show the time.\n", at: 1_700_000_000_000 }],
    versions: history.map((contents, index) => ({
      number: index + 1,
      at: 1_700_000_060_500 + index * 60_000,
      summary: `Step ${index + 1}`,
      ...(existing && index === 0 ? { isOriginal: true } : { planRevision: 1 }),
      files: filesOf(contents),
      owners: new Map([["test_clock.py", "tester"]]),
      locked: ["test_clock.py"],
      tests: { passed: index, failed: 1 },
      verdict: "PARTIAL",
    })),
    reviews: [{ version: 1, text: "VERDICT: PARTIAL\n1. The hands are too short — naïve.\n", at: 1_700_000_090_000 }],
  };
}

const MANY_LINES = Array.from({ length: 3_000 }, (_, index) => `line ${index}\n`).join("");

/** Each version holds what tends to go wrong in a patch, a tree or a folder. */
export const AWKWARD_HISTORY = [
  {
    "script.py": "print(1)\n",
    "dos.bat": "echo a\r\necho b\r\n",
    "no-end.txt": "a\nb",
    "face.png": PICTURE,
    "empty.txt": "",
    "goes-empty.txt": "x\n",
    "my notes/größe 日本.md": "\uFEFF# Size\n",
    lib: "a file, later a folder\n",
    "pkg/a.py": "A = 1\n",
    "pkg.py": "",
    "mail.txt": "From me Mon Sep 17 00:00:00 2001\n---\n-- \ndiff --git a/x b/x\n",
    "long.txt": MANY_LINES,
  },
  {
    "script.py": "print(2)  \n\n\n",
    "dos.bat": "echo a\r\necho c\r\n",
    "no-end.txt": "a\nb\n",
    "face.png": PICTURE.toReversed(),
    "goes-empty.txt": "",
    "my notes/größe 日本.md": "\uFEFF# Größe",
    "lib/a.py": "B = 2\n",
    pkg: "a folder, now a file\n",
    "pkg.py": "C = 3\n",
    "long.txt": MANY_LINES.toUpperCase(),
    "plan.md": "The project's own plan\n",
    "Comments.txt": "The project's own comments\n",
  },
  { "script.py": "print(3)", "lib/a.py": "B = 2\n" },
  { "script.py": "print(3)", "lib/a.py": "B = 2\n" },
];

export const POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${createHash("sha256").update("zone\nUTC\n").digest("hex")}\nsize 9\n`;

/** Adds links, by path and target, to a folder. */
export function withLinks(dir, links) {
  for (const [path, target] of Object.entries<string>(links)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    symlinkSync(target, join(dir, path));
  }
  return dir;
}

/** A zip from another library than the product's. */
export function zip(files, modes = new Map()) {
  const archive = new AdmZip(undefined, { noSort: true });
  for (const [path, bytes] of files) {
    const { header } = archive.addFile(path, Buffer.from(bytes));
    header.made = 0x0314;
    header.attr = ({ link: 0o120777, executable: 0o100755 }[modes.get(path)] ?? 0o100644) * 2 ** 16;
  }
  return new Uint8Array(archive.toBuffer());
}

export function publish(archive, target) {
  return pushVersions(
    archive,
    { committer: committerOf("a1"), ...target },
    "Requested-by: Ada",
    new AbortController().signal,
  );
}
