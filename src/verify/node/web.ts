import type { FileTree } from "../../files/file-tree.ts";
import { stemOf } from "../../files/paths.ts";
import { BROWSER } from "../browser/browser.ts";
import type { Language } from "../language.ts";
import { javascript } from "./language.ts";
import { placeForTests, styleGuide } from "./new-test.ts";
import { scriptsOf } from "./scripts.ts";
import { server } from "./start.ts";

/** Only node:test is given a browser. */
const hasOwnRunner = (baseline: FileTree) => scriptsOf(baseline).homes.some(({ runner }) => runner !== "node");

export const web: Language = {
  ...javascript,
  name: "Web pages",
  extensions: [".html", ".htm"],
  entryNames: ["index", "script", "main"],
  toolchain: BROWSER,
  shows: (_, entry, project) => (server(entry, project) ? "app" : "page"),
  testFile: (entry, baseline) =>
    (hasOwnRunner(baseline) && placeForTests(entry, baseline)?.path) || `${stemOf(entry)}.test.mjs`,
  testerGuide: (entry, testFile, baseline) =>
    (hasOwnRunner(baseline) && styleGuide(entry, testFile, baseline)) || [
      `Write a file, \`${testFile}\`, at the project's root, with \`import { test } from "node:test"\` and \`import assert from "node:assert/strict"\`.`,
      `In each test, \`const page = await openPage("${entry}")\` gives a fresh Playwright page in headless Chromium. \`openPage\` is a global: import neither it nor Playwright.`,
      "Use `page.click`, `page.fill`, `page.textContent` and `page.evaluate`, with only the ids and texts that the plan names. There is no network.",
      "Click every control of the plan in some test. The end of a test becomes the version's picture, so let one of them leave the page in full use.",
    ],
  coderGuide: (entry) => [
    `The page is \`${entry}\`. Unless the plan names Vite, it is plain HTML, CSS and JavaScript, opened from the disk: use no \`type="module"\`, and fetch no file.`,
    "With Vite, give `package.json` a `build` script, which also checks the types if it is TypeScript. Tailwind 4 needs `@tailwindcss/vite`.",
    "It is opened with no network, so load nothing from a CDN. Any error in the console fails it.",
  ],
};
