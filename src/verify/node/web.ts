import type { FileTree } from "../../files/file-tree.ts";
import { shellWord, stemOf } from "../../files/paths.ts";
import type { Language } from "../language.ts";
import { javascript } from "./language.ts";
import { placeForTests, styleGuide } from "./new-test.ts";
import { scriptsOf } from "./scripts.ts";

/** Only node:test is given a browser. */
const hasOwnRunner = (baseline: FileTree) => scriptsOf(baseline).homes.some(({ runner }) => runner !== "node");

export const web: Language = {
  ...javascript,
  name: "Web pages",
  extensions: [".html", ".htm"],
  entryNames: ["index", "script", "main"],
  toolchain: {
    probe: "node --version && command -v chromium",
    install: "Node.js 20 or later and Chromium (chromium)",
    debian: ["chromium"],
  },
  scripts: { ...javascript.scripts, start: 'node "$RUNNER/node/harness/photograph.mjs"' },
  prepare: async (...args) => (await import("./prepare.ts")).preparePage(...args),
  shows: () => "page",
  runHint: (entry) => `open ${shellWord(entry)}`,
  testFile: (entry, baseline) =>
    (hasOwnRunner(baseline) && placeForTests(entry, baseline)?.path) || `${stemOf(entry)}.test.mjs`,
  testerGuide: (entry, testFile, baseline) =>
    (hasOwnRunner(baseline) && styleGuide(entry, testFile, baseline)) || [
      `Write a file, \`${testFile}\`, at the project's root, with \`import { test } from "node:test"\` and \`import assert from "node:assert/strict"\`.`,
      `In each test, \`const page = await openPage("${entry}")\` gives a fresh Playwright page in headless Chromium. \`openPage\` is a global: import neither it nor Playwright.`,
      "Use `page.click`, `page.fill`, `page.textContent` and `page.evaluate`, with only the ids and texts that the plan names. There is no network.",
    ],
  coderGuide: (entry) => [
    `The page is \`${entry}\`: plain HTML, CSS and JavaScript, with no build step.`,
    "It is opened with no network, so load nothing from a CDN. Any error in the console fails it.",
  ],
};
