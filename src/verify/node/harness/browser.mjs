// Pages in headless Chromium. The project's files are served from the disk, and nothing else loads.
import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

const ORIGIN = "http://localhost";
const ROOT = process.cwd();

/** What went wrong in any page so far. */
export const pageErrors = new Set();
let launched;

function launch() {
  const { chromium } = createRequire(import.meta.url)(process.env.PLAYWRIGHT);
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--no-zygote", "--in-process-gpu"] });
}

function serve(route) {
  const request = route.request();
  const url = new URL(request.url());
  if (url.origin !== ORIGIN) {
    // A page still works without its web font, but not without its scripts.
    if (request.resourceType() === "script") pageErrors.add(`The page loads ${url}, and there is no network here.`);
    return route.abort();
  }
  const path = join(ROOT, decodeURI(url.pathname).replace(/\/$/, "/index.html"));
  if (statSync(path, { throwIfNoEntry: false })?.isFile()) return route.fulfill({ path });
  if (url.pathname !== "/favicon.ico")
    pageErrors.add(`The page asks for ${url.pathname}, which is not in the project.`);
  return route.fulfill({ status: 404 });
}

function noteError(text) {
  pageErrors.add(`Console error: ${text.replaceAll(`${ORIGIN}/`, "")}`);
}

/** A Playwright page with storage of its own, once it has loaded. `before` can set up routes or a clock first. */
export async function openPage(path = process.env.ENTRY, before = () => {}) {
  launched ??= launch();
  const context = await (await launched).newContext({ viewport: { width: 1024, height: 768 }, baseURL: ORIGIN });
  await context.route("**/*", serve);
  const page = await context.newPage();
  page.on("pageerror", (error) => noteError((error.stack || String(error)).split(/\n\s*/, 2).join(" ")));
  page.on("console", (message) => {
    // `serve` words these better.
    if (message.type() === "error" && !message.text().startsWith("Failed to load resource")) noteError(message.text());
  });
  await before(page);
  await page.goto(path);
  page.setDefaultTimeout(5000);
  return page;
}

export async function closeBrowser() {
  await (await launched)?.close();
}
