import { spawnSync } from "node:child_process";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { assetPath } from "../../src/assets.ts";
import { SANDBOXED } from "../support/session.ts";
import { APPROVAL, gate, PLAN, script } from "../support/team.ts";
import { launchChromium } from "./browser.ts";
import { startDashboard } from "./support.ts";

const MARKUP = "<img src=x><b>bold</b>";

let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser.close());

async function open(address: string, width = 1200) {
  const page = await browser.newPage({ viewport: { width, height: 800 } });
  onTestFinished(() => page.close());
  page.setDefaultTimeout(90_000);
  const errors: string[] = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  await page.goto(address);
  return { page, errors, press: (name: string) => page.getByRole("button", { name, exact: true }).click() };
}

test("a project started on the page goes live from failing tests to PASS, and its text stays text", async () => {
  const { address, team } = await startDashboard(
    {
      planner: PLAN.replace("Adds two numbers.", MARKUP),
      coder: [script("a - b", MARKUP), script(`a + b  # ${MARKUP}`, MARKUP)],
      reviewer: (asked) => APPROVAL(asked).replace("It does", `${MARKUP} does`),
    },
    SANDBOXED,
  );
  const { page, errors, press } = await open(address);
  await press("New project");
  await page.getByLabel("Request").fill(`Add numbers ${MARKUP}`);
  await page
    .getByLabel("Files")
    .setInputFiles({ name: "notes.txt", mimeType: "text/plain", buffer: Buffer.from("Hi") });
  await press("Start");
  await page.locator("main > header", { hasText: "PASS" }).waitFor();

  expect(team.asked("planner")[0].user).toContain("notes.txt");
  expect(await page.locator(".timeline h3").allTextContents()).toEqual(["Version 2", "Version 1", "Plan 1"]);
  expect(await page.locator(".column .amount").allTextContents()).toEqual(["0", "2"]);
  expect(await page.locator(".fails").first().textContent()).toContain("test_script.py::");
  expect(await page.locator("blockquote").textContent()).toBe(`Add numbers ${MARKUP}`);
  await page.locator(".added", { hasText: MARKUP }).waitFor();
  expect(await page.locator("main img, main b, nav img, nav b").count()).toBe(0);
  expect(page.url()).not.toContain("token");

  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Download").first().click()]);
  expect(download.suggestedFilename()).toMatch(/_v2\.zip$/);
  expect(errors).toEqual([]);
});

test("on a narrow screen a run is stopped with one click, and a failure shows its reason", async () => {
  const { address, start, team } = await startDashboard({
    planner: [
      { text: PLAN, hold: gate().hold },
      { status: 401, error: "Bad key" },
    ],
  });
  const { page, errors, press } = await open(address, 360);
  await page.getByText("No project yet").waitFor();
  await start(`Add ${"numbers".repeat(40)}`);
  await expect.poll(() => team.asked("planner").length).toBe(1);
  await page.locator("nav a", { hasText: "running" }).click();
  await press("Stop");
  await page.getByText("Stopped.").waitFor();
  await team.asked("planner")[0].closed;

  await press("Try again");
  await page.locator("main .notice.bad", { hasText: "OPENAI_API_KEY" }).waitFor();
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
  expect(errors).toEqual([]);
});

test("without the token the page shows no project, and says what to do", async () => {
  const { origin, address, start } = await startDashboard();
  await start("Add two numbers");
  const { page } = await open(origin);
  await page.getByText("Open the address that Threadsmith printed").waitFor();
  expect(await page.locator("nav a").count()).toBe(0);
  await page.goto(address);
  await page.locator("nav a").waitFor();
});

test("the page's script is strictly typed", () => {
  const command = [assetPath("node_modules/typescript/bin/tsc"), "-p", assetPath("adapters/web/page")];
  expect(spawnSync(process.execPath, command, { encoding: "utf8" })).toMatchObject({ status: 0, stdout: "" });
});
