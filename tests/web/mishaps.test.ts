import { expect, test } from "vitest";
import { keys } from "../../src/engine/store/keys.ts";
import { LIMITS } from "../../src/files/limits.ts";
import { launch, scratch } from "../support/process.ts";
import { SANDBOXED } from "../support/session.ts";
import { gate, PLAN, script, startTeam } from "../support/team.ts";
import { dashboardOf, startDashboard, WITH_TOKEN } from "./support.ts";
import { checkAccess, DESKTOP, isFocused, PHONE, visit } from "./visit.ts";

const centreOf = ({ x, y, width, height }) => [x + width / 2, y + height / 2] as const;

test.each([DESKTOP, PHONE])("at %i px, a second click on Stop starts nothing, and it reads stopped", async (width) => {
  const { address, start, team, get } = await startDashboard({ coder: { text: script(), hold: gate().hold } });
  const { id } = await start(`Add ${"numbers".repeat(40)}`);
  await expect.poll(() => team.asked("coder").length).toBe(1);
  const { page, errors, button } = await visit(address, width);
  await page.locator("#projects a", { hasText: "running" }).click();
  const place = await button("Stop").boundingBox();
  await page.mouse.click(...centreOf(place));
  await button("Next: try again").waitFor();
  expect(await button("Stop").boundingBox()).toEqual(place);
  await page.mouse.click(...centreOf(place));
  await checkAccess(page);
  expect([(await get(`projects/${id}`)).state, team.asked("coder").length, errors]).toEqual(["stopped", 1, []]);
  for (const part of ["#heading", "#projects"]) {
    expect(await page.locator(part).textContent()).toContain("stopped");
    expect(await page.locator(part).textContent()).not.toContain("coding");
  }
});

test("a button that comes under the pointer does not take the second half of a double click", async () => {
  const { address, start, team } = await startDashboard();
  await start("Add two numbers", {}, "program", "steps");
  const { page, press, button, say, sees } = await visit(address);
  await page.clock.install();
  await button("Next: write the code").waitFor();
  await page.clock.pauseAt(Date.now() + 5_000);
  await press("Next: write the code");
  await button("Next: review").click({ force: true });
  await say("/progress");
  await sees("is in coding");
  expect(team.asked("reviewer")).toEqual([]);
  await page.clock.resume();
  await press("Next: review");
  await sees("VERDICT");
});

test("a table recipe is refused with no table, and spends no token while its table cannot be prepared", async () => {
  const { address, team, get } = await startDashboard();
  const { page, press, say, sees } = await visit(address);
  await press("New project");
  await page.getByLabel("Request").fill("Sum the sales");
  await page.getByLabel("Recipe").selectOption("report");
  await press("Start");
  const refusal = page.getByRole("dialog").getByRole("alert");
  await refusal.getByText("Attach a .csv, .tsv or .xlsx file.").waitFor();
  expect((await get("projects")).projects).toEqual([]);

  // There is no sandbox, so no table can be prepared.
  await page
    .locator("[name=files]")
    .setInputFiles({ name: "a.csv", mimeType: "text/csv", buffer: Buffer.from("a\n1") });
  expect(await refusal.count()).toBe(0);
  await press("Start");
  await sees("BLOCKED");
  await say("/auto");
  await expect.poll(() => page.locator("#log .post", { hasText: "⛔" }).count()).toBe(2);
  await press("Next: plan it");
  await sees("Nothing is lost");
  expect(team.requests).toEqual([]);
});

test("at the token cap, the command that it names is formatted, and can be typed", async () => {
  const { address, start } = await startDashboard({}, { THREADSMITH_PROJECT_TOKENS: "100" });
  await start("Add two numbers");
  const { page, say, sees, press } = await visit(address);
  await (await sees("BLOCKED")).locator("code", { hasText: "!budget TOKENS" }).waitFor();
  await page.locator(".pane .notice code", { hasText: "!budget TOKENS" }).waitFor();
  expect(await page.locator("main").textContent()).not.toContain("`");
  await say("!budget 2m");
  await sees("of 2,000,000 tokens used");
  const hasText = /of 100 tokens had too little.*is now 2,000,000 tokens, with 2,000,000 left/s;
  await page.locator(".pane .notice", { hasText }).waitFor();
  await press("Next: plan it");
  await sees("plan_v1.md");
});

test("a second tab is signed in by the first, and a browser with no token has a field for it", async () => {
  const { origin, address, start } = await startDashboard();
  await start("Add two numbers");
  const first = await visit(address);
  await first.sees("Add two numbers");
  await (await visit(origin, DESKTOP, first.page.context())).sees("Add two numbers");
  expect(await first.page.evaluate("[localStorage.length, document.cookie]")).toEqual([0, ""]);

  const { page, press } = await visit(origin, PHONE);
  await page.getByLabel("Token").fill("not-the-token");
  await press("Sign in");
  await page.getByText("That token is wrong or out of date.").waitFor();
  expect(await page.locator("#projects a").count()).toBe(0);
  await checkAccess(page);
  await page.getByLabel("Token").fill(address);
  await press("Sign in");
  await page.locator("#projects a").waitFor();
});

test("on a phone, a silent or dead server is named, no work is claimed, and a reply is not lost", async () => {
  const team = await startTeam({ coder: { text: script(), hold: gate().hold } });
  const [dir, env] = [scratch(), { ...team.env, ...WITH_TOKEN, THREADSMITH_SANDBOX: "off" }];
  const server = launch(["dashboard"], dir, env);
  const { address, origin, start } = await dashboardOf(server);
  await start("Add two numbers");
  const { page, say, field } = await visit("about:blank", PHONE);
  await page.clock.install();
  await page.goto(address);
  await page.locator("#projects a").click();
  const writing = page.locator("#heading").getByText("The Coder is writing…");
  async function isNamed() {
    await page.locator("#offline", { hasText: "does not answer" }).waitFor();
    expect(await page.locator("body").innerText()).not.toMatch(/is writing|running(?!\.)/);
  }
  await writing.waitFor();
  server.child.kill("SIGSTOP");
  await page.clock.fastForward(60_000);
  await isNamed();
  server.child.kill("SIGCONT");
  await writing.waitFor();

  await server.kill();
  await isNamed();
  await say("Make it red");
  await expect.poll(() => field.inputValue()).toBe("Make it red");
  await checkAccess(page);
  // So that the notice cannot go with time.
  await page.clock.pauseAt((await page.evaluate(() => Date.now())) + 1_000);
  await page.getByRole("button", { name: "Send" }).click();
  await page.locator("#toast", { hasText: "does not answer" }).waitFor();
  launch(["dashboard"], dir, { ...env, THREADSMITH_DASHBOARD_PORT: new URL(origin).port });
  await writing.waitFor();
  expect(await page.locator("body").innerText()).not.toContain("does not answer");
});

test("a redraw keeps the focus and open folds, and the skip link leads past the list", async () => {
  const reviewing = gate();
  const { address, start } = await startDashboard({
    reviewer: { text: "VERDICT: PASS\nFine.\n\nR1: met\nR2: met", hold: reviewing.hold },
  });
  await start("Add two numbers");
  const { page } = await visit(address);
  const version = page.locator(".pane article", { hasText: "Version 1" });
  await page.locator("#heading", { hasText: "The Reviewer is reading" }).waitFor();
  await page.keyboard.press("Tab");
  expect(await page.locator(":focus").textContent()).toBe("Skip to the project");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Tab");
  expect(await page.locator(":focus").textContent()).toBe("Stop");

  await page.locator(".pane").getByText("Requirements and interface").click();
  await version.getByText("Changes").click();
  reviewing.open();
  await version.getByText("UNVERIFIED", { exact: true }).waitFor();
  expect(await isFocused(version.getByText("Changes"))).toBe(true);
  expect(await page.locator(".pane details[open] > summary").allTextContents()).toEqual(["Requirements and interface"]);
});

test("the pane stays with its project, the next one opens at its top, and a search finds words", async () => {
  const { address, start, atRest } = await startDashboard();
  await atRest((await start("Make an analog clock")).id);
  const { page } = await visit(address);
  await page.setViewportSize({ width: DESKTOP, height: 400 });
  const [title, pane, rows] = [page.locator("#heading h1"), page.locator(".pane"), page.locator("#projects strong")];
  await pane.locator(".diff").waitFor();
  await atRest((await start("Add two numbers")).id);
  await expect.poll(() => rows.allTextContents()).toEqual(["add-two-numbers", "analog-clock"]);
  expect(await title.textContent()).toBe("analog-clock");

  expect(await pane.evaluate((it) => Object.assign(it, { scrollTop: 150 }).scrollTop)).toBe(150);
  await rows.first().click();
  await title.getByText("add-two-numbers").waitFor();
  await pane.locator(".diff").waitFor();
  expect(await pane.evaluate((it) => it.scrollTop)).toBe(0);

  await page.getByLabel("Find a project").fill("Analog clock");
  await expect.poll(() => rows.allTextContents()).toEqual(["analog-clock"]);
});

test("a BLOCKED project names its best version, and is in no phase", async () => {
  const { address, start, atRest } = await startDashboard(
    { coder: [script("abs(a + b)"), script("0"), { status: 401, error: "Bad key" }] },
    SANDBOXED,
  );
  await atRest((await start("Add two numbers")).id);
  const { page } = await visit(address);
  expect(await page.locator(".pane > .notice").textContent()).toMatch(
    /OPENAI_API_KEY.*The best so far is version 3: 1 of 2 tests passing/,
  );
  expect(await page.locator("#projects a").textContent()).toBe("add-two-numbersBLOCKEDbest is v3 · web");
  expect(await page.locator("#heading").textContent()).not.toContain("coding");
  await checkAccess(page);
});

test("a notice goes with Escape, with the next view and with time", async () => {
  const { address, start } = await startDashboard({ planner: PLAN });
  await start("Add two numbers", {}, "program", "steps");
  const { page, press, view, field } = await visit(address);
  await page.clock.install();
  const notice = page.getByRole("alert").getByText("a message may have 32,000");
  await field.fill("a".repeat(LIMITS.messageChars + 1));
  for (const end of [() => page.keyboard.press("Escape"), () => view("Proof"), () => page.clock.fastForward(20_000)]) {
    await press("Send");
    await notice.waitFor();
    await end();
    await notice.waitFor({ state: "hidden", timeout: 10_000 });
  }
});

test("at 320 px, no two labels of the charts touch, with twelve versions of many tests", async () => {
  const { address, start, atRest, app } = await startDashboard();
  const { id } = await start("Add two numbers");
  await atRest(id);
  await app.core.projects.records.update(keys.head(id), async (head) => {
    const entries = Array.from({ length: 12 }, (_, index) => {
      const [version, tally] = [
        { ...head.version, number: 100 + index },
        { passed: 1_200 + index, failed: 34 },
      ];
      return { at: Date.now() + index, fact: { kind: "version" as const, version, inputs: [], tests: [], tally } };
    });
    return { ...head, history: await app.core.projects.contents(id).append(head.history, entries) };
  });
  const { page, view } = await visit(address, PHONE);
  await page.locator("#projects a").click();
  await view("Versions");
  await page.getByText("1,211 of 1,245").waitFor();
  const boxes = await page.locator("figure :is(.label, .amount)").evaluateAll((labels) =>
    labels.map((label) => {
      const text = new Range();
      text.selectNodeContents(label);
      return text.getBoundingClientRect().toJSON();
    }),
  );
  const touch = (a, b) => a !== b && a.left <= b.right && b.left <= a.right && a.top <= b.bottom && b.top <= a.bottom;
  expect([boxes.length, boxes.filter((a) => boxes.some((b) => touch(a, b)))]).toEqual([32, []]);
  await checkAccess(page);
});

test("a file can be dropped anywhere, and an unsent reply outlasts a reload until it is sent", async () => {
  const { address, start } = await startDashboard();
  await start("Add two numbers", {}, "program", "steps");
  const { page, errors, field, press, sees, view } = await visit(address);
  /** Whether the browser is kept from opening it. */
  const drop = (selector, name) =>
    page.locator(selector).evaluate((target, name) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File(["a"], name));
      const options = { dataTransfer, bubbles: true, cancelable: true };
      return ["dragover", "drop"].every((kind) => !target.dispatchEvent(new DragEvent(kind, options)));
    }, name);
  await sees("plan_v1.md");
  expect([await drop("#heading", "a.txt"), await drop(".pane", "b.txt")]).toEqual([true, true]);
  await press("New project");
  await page.getByRole("dialog").waitFor();
  await drop("#dialog", "c.txt");
  expect(await page.locator("[name=files]").inputValue()).toContain("c.txt");
  await press("Cancel");
  await page.setViewportSize({ width: PHONE, height: 640 });
  await page.locator("#projects a").click();
  await view("Proof");
  await field.waitFor({ state: "hidden" });
  await drop("#panes", "d.txt");
  await field.fill("!aside Half a thought");
  expect(await page.locator("#attached li").allTextContents()).toEqual(["a.txt ✕", "b.txt ✕", "d.txt ✕"]);

  await page.reload();
  await sees("plan_v1.md");
  expect(await field.inputValue()).toBe("!aside Half a thought");
  await press("Send");
  await sees("Half a thought");
  await page.reload();
  await sees("Half a thought");
  expect([await field.inputValue(), errors]).toEqual(["", []]);
});

test("at 1,280 px the table of calls is whole, with a long name of a model and its cost", async () => {
  const model = "anthropic/claude-sonnet-5.5-20261001";
  const { address, start, atRest, app } = await startDashboard({}, { THREADSMITH_PRICES: `${model}=3/15` });
  const { id } = await start("Add two numbers", {}, "program", "steps");
  await atRest(id);
  const [call] = await app.core.ledger.calls(id);
  await app.core.projects.records.set(keys.call(id, 2), {
    ...call,
    model,
    promptTokens: 123_456,
    completionTokens: 12_345,
  });
  const { page, view } = await visit(address, 1_280);
  await view("Turns");
  await page.locator(".calls").getByText(model).waitFor();
  expect(await page.locator(".calls .table").evaluate((it) => it.scrollWidth - it.clientWidth)).toBe(0);
  expect(await page.locator(".calls").textContent()).toContain("in the currency of your THREADSMITH_PRICES");
});
