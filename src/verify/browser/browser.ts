import type { Language, Layout, Shows, Toolchain } from "../language.ts";
import { playwrightFolder } from "./headless-shell.ts";

export const BROWSER: Toolchain = {
  probe: "node --version && { chrome-headless-shell --version || chromium --version; }",
  install: "Node.js 20 or later and Chromium (`threadsmith doctor` gives the command)",
  debian: ["chromium"],
};

/** What the Tester is told of `harness/for-tests.mjs`. */
export const APP_TESTS = [
  "If the plan is a web app or a web API, test it as it really runs. Two globals start it afresh for each test, with no data: `await appUrl()` gives its address, for `fetch`,",
  'and `await openPage("/")` a Playwright page. Import neither. Use only the ids and texts that the plan names, wait for what a click brings, and click every control of the plan in some test.',
].join(" ");

export const appTestsBeside = (path: string) =>
  `${APP_TESTS} Such tests go in a further file, \`${path}\`, with \`node:test\` and \`node:assert/strict\`.`;

const ASKS = /\b(openPage|appUrl)\(|\bdef \w+\([^)]{0,200}\b(page|app_url)\b/;
const BRINGS_OWN = /\bdef (page|app_url)\(/;

/** The test files that ask for the app or a browser. The owners' own tests mean something else by those words. */
export function browserTests({ files, baseline, locked }: Pick<Layout, "files" | "baseline" | "locked">): string[] {
  const own = [...locked].filter((path) => path.endsWith("conftest.py") || !baseline.has(path) || locked.size <= 20);
  const textOf = (path: string) => (/\.(py|[cm]?[jt]s)$/.test(path) && files.text(path)) || "";
  const isAsking = (path: string) =>
    ASKS.test(textOf(path)) && (!baseline.has(path) || /\b(openPage|appUrl|app_url|page\.goto)\b/.test(textOf(path)));
  return own.some((path) => BRINGS_OWN.test(textOf(path))) ? [] : own.filter(isAsking);
}

/** What the scripts in harness/ need, for a program that shows a page or may serve one. */
export function browserLayout(
  shows: Shows | undefined,
  language: Language | undefined,
  { entry, files, baseline }: Pick<Layout, "entry" | "files" | "baseline">,
): Pick<Layout, "lend" | "env"> {
  if (shows !== "page" && shows !== "app") return { lend: {}, env: {} };
  const lend = { PLAYWRIGHT: playwrightFolder() };
  // Its owners may well serve existing work, and are given no directions to open it from the disk.
  if (shows === "page") return { lend, env: { PAGE_FROM: baseline.has(entry) ? "server" : "disk" } };
  const serving = language?.server?.(entry, files)?.join(" && ");
  // Arguments are for the entry point.
  const start = serving
    ? `if [ $# = 0 ]; then unset NODE_OPTIONS; ${serving}; else ${language?.scripts.start}; fi`
    : language?.scripts.start;
  const quiet = {
    STREAMLIT_SERVER_HEADLESS: "true",
    // It takes itself for a developer's checkout wherever it lies outside site-packages.
    STREAMLIT_GLOBAL_DEVELOPMENT_MODE: "false",
    STREAMLIT_BROWSER_GATHER_USAGE_STATS: "false",
    STREAMLIT_CLIENT_TOOLBAR_MODE: "minimal",
  };
  return { lend, env: { APP_START: start ?? "", PYTHONUNBUFFERED: "1", ...quiet } };
}
