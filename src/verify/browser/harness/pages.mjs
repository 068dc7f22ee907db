// Pages in headless Chromium, and what goes wrong in them. Nothing loads but the project's own files and its app.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const { OUT, PLAYWRIGHT, PAGE_FROM } = process.env;
const ROOT = process.cwd();
const SERVED = "http://localhost/";
const ASSETS = ["document", "script", "stylesheet", "image", "font", "media"];
export const DESK = { width: 1024, height: 768 };
const PHONE = { width: 390, height: 760 };

/** Where a page with no app comes from: the disk, as its owner will open it, unless it is made to be served. */
export const PAGE_BASE = PAGE_FROM === "server" ? SERVED : `${pathToFileURL(ROOT)}/`;

/** What went wrong in any page so far. */
export const pageErrors = new Set();
let launched;

function launch() {
  const { chromium } = createRequire(import.meta.url)(PLAYWRIGHT);
  const find = "command -v chrome-headless-shell || command -v chromium";
  const executablePath = execFileSync("sh", ["-c", find], { encoding: "utf8" }).trim();
  const start = () => chromium.launch({ executablePath, args: ["--no-zygote", "--in-process-gpu"] });
  // Now and then Chromium crashes as it starts, which is no fault of the page.
  return start().catch(start);
}

function serve(route) {
  const path = join(ROOT, decodeURI(new URL(route.request().url()).pathname).replace(/\/$/, "/index.html"));
  return route.fulfill(statSync(path, { throwIfNoEntry: false })?.isFile() ? { path } : { status: 404 });
}

function watch(page, base, errors) {
  const note = (text) => errors.add(text.replaceAll(base, ""));
  const isOwn = (request) => request.url().startsWith(base) || request.url().startsWith("file:");
  const isAsset = (request) => ASSETS.includes(request.resourceType()) && !request.url().endsWith("/favicon.ico");
  const missing = (request) =>
    note(`The page asks for ${request.url().replace(base, "/")}, which is not in the project.`);
  page.on("pageerror", (error) => note(`Console error: ${(error.stack || String(error)).split(/\n\s*/, 2).join(" ")}`));
  page.on("console", (message) => {
    const text = message.text();
    if (message.type() !== "error" || text.startsWith("Failed to load resource")) return;
    const isBlocked = base.startsWith("file:") && /CORS policy|scheme "file"/.test(text);
    if (!isBlocked) note(`Console error: ${text}`);
    else note(`Opened from the disk, a page cannot load a module or fetch a file: ${/file:[^' ]*/.exec(text)}`);
  });
  page.on("response", (response) => {
    const [request, status] = [response.request(), response.status()];
    if (!isOwn(request) || request.url().endsWith("/favicon.ico")) return;
    if (status >= 500) note(`${request.method()} ${request.url().replace(base, "/")} gave status ${status}.`);
    // An app may well answer 404 for a page or a record.
    else if (status === 404 && (base === SERVED || (isAsset(request) && !request.isNavigationRequest())))
      missing(request);
  });
  page.on("requestfailed", (request) => {
    if (request.failure()?.errorText.includes("FILE_NOT_FOUND")) missing(request);
    // A page still works without its web font, but not without its scripts.
    else if (!isOwn(request) && request.resourceType() === "script")
      note(`The page loads ${request.url()}, and there is no network here.`);
  });
}

/** A Playwright page with storage of its own, not yet loaded. `base` ends in a slash. */
export async function newPage(base, errors = pageErrors) {
  launched ??= launch();
  const context = await (await launched).newContext({ viewport: DESK, baseURL: base });
  await context.route(
    (url) => url.protocol.startsWith("http") && !url.href.startsWith(base),
    (route) => route.abort(),
  );
  if (base === SERVED) await context.route(`${SERVED}**`, serve);
  const page = await context.newPage();
  watch(page, base, errors);
  return page;
}

/** Keeps the page's picture, and one at a phone's width, unless that of a newer note's test or a fuller one is kept. */
export async function portray(page, testName = "") {
  const picture = await page.screenshot({ timeout: 20_000 });
  const [kept, worth] = [join(OUT, "page.worth"), (/^N(\d+)/i.exec(testName)?.[1] ?? 0) * 1e9 + picture.length];
  if (existsSync(kept) && worth <= Number(readFileSync(kept, "utf8"))) return;
  writeFileSync(kept, String(worth));
  writeFileSync(join(OUT, "page.png"), picture);
  await page.setViewportSize(PHONE);
  await page.waitForTimeout(200);
  await page.screenshot({ path: join(OUT, "phone.png"), timeout: 20_000 });
}

export async function closeBrowser() {
  await (await launched)?.close();
}
