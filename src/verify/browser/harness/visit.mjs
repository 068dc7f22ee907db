// Opens the page, or starts the program and opens what it serves, and photographs it. What went wrong is in visit.json.
// A program that serves no page runs as it would by itself.
import { existsSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { startApp } from "./app.mjs";
import { oneFileOf } from "./one-file.mjs";
import { closeBrowser, newPage, PAGE_BASE, pageErrors, portray } from "./pages.mjs";
import { play } from "./play.mjs";

const { APP_START, ENTRY, OUT, PLAY, START_SECONDS, ONE_FILE } = process.env;
const SETTLE_MS = 600;
const LOADING_MS = 4_000;
const visit = { serves: false, faults: [] };

/** Some apps draw their page long after it has loaded. */
async function settle(page) {
  await page.waitForTimeout(SETTLE_MS);
  // biome-ignore lint/performance/useDomNodeTextContent: only what a person sees counts.
  const hasContent = () => document.body?.innerText.trim() || document.querySelector("canvas, img");
  const isBusy =
    "[data-test-script-state=running], [data-testid=stSkeleton], [data-testid=stAppSkeleton], [aria-busy=true]";
  if (!APP_START) return;
  await page
    .waitForFunction(hasContent, undefined, { timeout: 3 * LOADING_MS })
    .catch(() => pageErrors.add("The page stays blank."));
  await page.waitForSelector(isBusy, { state: "detached", timeout: 3 * LOADING_MS }).catch(() => {});
  await page.waitForLoadState("networkidle", { timeout: LOADING_MS }).catch(() => {});
}

/** Runs in the page. Gives each visible button's words and id. */
function namesOf(buttons) {
  const shown = buttons.filter((button) => button.checkVisibility()).slice(0, 100);
  return shown.map(({ textContent, value, id }) => [(textContent || value).trim().slice(0, 40), id].filter(Boolean));
}

async function look(base, path) {
  try {
    const page = await newPage(base);
    await page.goto(path);
    await settle(page);
    visit.buttons = await page.$$eval("button, input[type=button], input[type=submit]", namesOf);
    if (PLAY) visit.failedStep = await play(page, JSON.parse(PLAY));
    await portray(page);
  } catch (error) {
    pageErrors.add(`The page did not open: ${error.message.split("\n")[0].replaceAll(base, "/")}`);
  }
  if (!ONE_FILE || pageErrors.size > 0 || !existsSync(ONE_FILE)) return;
  const html = await oneFileOf(resolve(ONE_FILE), resolve(ONE_FILE === ENTRY ? "." : "dist"));
  if (html) writeFileSync(join(OUT, "alone.html"), html);
}

async function visitApp() {
  const app = await startApp({ args: process.argv.slice(2), seconds: Number(START_SECONDS ?? "Infinity"), echo: true });
  const answer =
    app.url &&
    (await fetch(app.url, { redirect: "manual", signal: AbortSignal.timeout(20_000) }).catch(() => undefined));
  if (!answer) {
    visit.isOver = app.status === 0 && !app.url;
    if (!START_SECONDS) await app.ended;
    process.exitCode = app.status ?? 0;
    return app.stop();
  }
  visit.serves = true;
  const isPage = answer.status < 400 && (answer.status >= 300 || answer.headers.get("content-type")?.includes("html"));
  if (answer.status >= 500) pageErrors.add(`GET / gave status ${answer.status}.`);
  else if (isPage || PLAY) await look(`${app.url}/`, "/");
  else visit.answer = `GET / gave status ${answer.status}. ${(await answer.text().catch(() => "")).slice(0, 500)}`;
  if (app.status !== undefined) pageErrors.add(`The app ended with status ${app.status} while it was being visited.`);
  await closeBrowser();
  await app.stop();
}

await (APP_START ? visitApp() : look(PAGE_BASE, ENTRY.split("/").map(encodeURIComponent).join("/")));
await closeBrowser();
writeFileSync(join(OUT, "visit.json"), JSON.stringify({ ...visit, faults: [...pageErrors] }));
process.stdout.write("", () => process.stderr.write("", () => process.exit()));
