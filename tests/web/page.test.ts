import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { assetPath } from "../../src/assets.ts";
import { openUnattended } from "../../src/cli/unattended.ts";
import { joinUploads } from "../../src/transfer/intake.ts";
import { SANDBOXED } from "../support/session.ts";
import { APPROVAL, adder, bash, file, gate, PLAN, script, TESTS } from "../support/team.ts";
import { startDashboard } from "./support.ts";
import { checkAccess, PHONE, visit } from "./visit.ts";

const MARKUP = "<img src=x><b>bold</b>";

test("a project started on the page goes live from failing tests to PASS, and its text stays text", async () => {
  const { address, team } = await startDashboard(
    {
      planner: PLAN.replace("Adds two numbers.", MARKUP),
      coder: [script("a - b", MARKUP), script(`a + b  # ${MARKUP}`, MARKUP)],
      reviewer: (asked) => APPROVAL(asked).replace("It does", `${MARKUP} does`),
    },
    SANDBOXED,
  );
  const { page, errors, press, sees } = await visit(address);
  await press("New project");
  await page.getByLabel("Request").fill(`Add numbers ${MARKUP}`);
  await page
    .locator("[name=files]")
    .setInputFiles({ name: "notes.txt", mimeType: "text/plain", buffer: Buffer.from("Hi") });
  await press("Start");
  await sees("is done");
  await page.locator("#heading", { hasText: "PASS" }).waitFor();

  expect(team.asked("planner")[0].user).toContain("notes.txt");
  expect(await page.locator(".pane article h2").allTextContents()).toEqual(["Version 2", "Version 1", "Plan 1"]);
  expect(await page.locator("figure", { hasText: "Passing" }).locator(".amount").allTextContents()).toEqual([
    "0 of 2",
    "2 of 2",
  ]);
  expect(await page.locator(".fails").first().textContent()).toContain("test_script.py::");
  expect(await page.locator("#log .operator .markdown").textContent()).toBe(`Add numbers ${MARKUP}`);
  await page.locator(".added", { hasText: MARKUP }).waitFor();
  expect(await page.locator("main img, main b, nav img, nav b").count()).toBe(0);
  expect(await page.locator("#heading").textContent()).not.toContain("cost");
  expect(page.url()).not.toContain("token");

  const zip = page.locator(".pane").getByText("Download").first();
  const [download] = await Promise.all([page.waitForEvent("download"), zip.click()]);
  expect(download.suggestedFilename()).toMatch(/_v2\.zip$/);
  await checkAccess(page);
  expect(errors).toEqual([]);
});

test("on a phone it shows the proof, test sources, a transcript, any two versions' diff and the cost", async () => {
  const usage = { prompt: 1_000, completion: 100 };
  const withDouble = `${adder()}\n\ndef double(a):\n    return a * 2\n\n\ndef untested(a):\n    return a + 7\n`;
  const noted = `${TESTS}\n\ndef test_n1_double():\n    from script import double\n    assert double(4) == 8\n`;
  const { address, start, sees, say } = await startDashboard(
    {
      planner: { text: PLAN, usage },
      coder: [script("a - b"), script(), bash("echo looked-at-$((6 * 7))"), file("script.py", withDouble)],
      tester: [file("test_script.py", TESTS), file("test_script.py", noted)],
    },
    { ...SANDBOXED, THREADSMITH_PLANTED_FAULTS: "6", THREADSMITH_PRICES: "planner=10/50" },
  );
  const { id } = await start("Add two numbers");
  await sees(id, /is \*\*done/);
  await say(id, "Add double too");
  await sees(id, /VERDICT: PASS/);

  const { page, errors, view, press } = await visit(address, PHONE);
  const card = (name) => page.locator(".card", { has: page.getByRole("heading", { name }) });
  await page.locator("#projects a").click();
  await page.locator("#heading").getByText("cost at least 0.0150").waitFor();

  await view("Proof");
  expect(await card("Shown changes").textContent()).toMatch(/shown Note 1: Add double too.*test_n1_double$/);
  expect(await card("Planted faults").textContent()).toMatch(
    /caught [1-9] of \d.*survived script\.py:10- return a \+ 7/s,
  );
  expect(await card("Control run").locator(".badge").textContent()).toBe("checked");
  await card("Test sources").getByText("test_script.py").click();
  expect(await card("Test sources").locator("pre").textContent()).toBe(noted.trimEnd());
  await checkAccess(page);

  await view("Turns");
  expect(await card("The Coder's latest turn").textContent()).toMatch(/Call: bashcommand: echo.*Result.*looked-at-42/s);
  expect(await card("Calls to models").locator("tr").last().textContent()).toMatch(/^Planner planner1,0001000\.0150/);
  await checkAccess(page);

  await view("Versions");
  await page.getByLabel("From version").selectOption("3");
  await page.getByLabel("To version").selectOption("1");
  await press("Compare");
  expect(await card("Any two versions").locator(".added").textContent()).toBe("2    return a - b");
  expect(await card("Any two versions").locator(".removed").last().textContent()).toBe("    return a + 7");
  await checkAccess(page);
  expect(errors).toEqual([]);
});

test("the live preview runs in a frame, and follows a new version", async () => {
  const app = (step) =>
    file("index.html", `<!doctype html><title>Count</title><button onclick="this.textContent = ${step}">Add</button>`);
  const { address, start } = await startDashboard(
    { planner: PLAN.replace("script.py", "index.html"), coder: [app(1), app(10)] },
    { ...SANDBOXED, THREADSMITH_TESTER: "false" },
  );
  await start("Count clicks", {}, "program", "steps");
  const { page, press, view, say, sees } = await visit(address);
  await press("Next: write the code");
  await view("Preview");
  for (const [version, count] of [
    [1, "1"],
    [2, "10"],
  ]) {
    if (version === 2) await say("Count in tens");
    const inside = page.frameLocator(`iframe[title="Version ${version}, running"]`).getByRole("button");
    await inside.click();
    expect(await inside.textContent()).toBe(count);
  }
  await (await sees("Version 2:")).getByAltText("page_v2.png").waitFor();
  const [frame, link] = [page.locator("iframe"), page.getByRole("link", { name: "New tab" })];
  for (const restart of [() => press("Reload"), () => say("/preview")]) {
    await say("/stop");
    await page.locator(".preview").getByText("The preview has ended").waitFor();
    expect([await frame.count(), await link.count()]).toEqual([0, 0]);
    await restart();
    await frame.contentFrame().getByRole("button").waitFor();
    await link.waitFor();
  }
  await checkAccess(page);
  await page.setViewportSize({ width: PHONE, height: 640 });
  await page.getByRole("link", { name: "Thread", exact: true }).waitFor();
  await checkAccess(page);
});

test("a project of another platform can be read and stopped, and takes no reply", async () => {
  const { address, app, team } = await startDashboard({ planner: { text: PLAN, hold: gate().hold } });
  await app.work();
  await (await openUnattended(app)).entry.start({ request: "Add two numbers", upload: joinUploads([]) });
  await expect.poll(() => team.asked("planner").length).toBe(1);
  const { page, press, field } = await visit(address);
  await press("Stop");
  await page.getByText("Replies and commands go in its own thread (terminal).").waitFor();
  expect([await field.count(), await page.locator("#tabs a").allTextContents()]).toEqual([
    0,
    ["Versions", "Proof", "Turns"],
  ]);
});

test("the page's script is strictly typed", () => {
  const command = [assetPath("node_modules/typescript/bin/tsc"), "-p", assetPath("adapters/web/page")];
  expect(spawnSync(process.execPath, command, { encoding: "utf8" })).toMatchObject({ status: 0, stdout: "" });
});
