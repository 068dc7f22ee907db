import { readFileSync } from "node:fs";
import sharp from "sharp";
import { expect, test, vi } from "vitest";
import { keys } from "../../src/engine/store/keys.ts";
import { block } from "../../src/text/markdown.ts";
import { adder, gate, PLAN, script } from "../support/team.ts";
import { startDashboard } from "./support.ts";
import { checkAccess, DESKTOP, isFocused, PHONE, visit } from "./visit.ts";

const png = () =>
  sharp({ create: { width: 600, height: 40, channels: 3, background: "teal" } })
    .png()
    .toBuffer();

test.each([DESKTOP, PHONE])("at %i px, a project is talked through from its request to its zip", async (width) => {
  const writing = gate();
  const { address, team } = await startDashboard({
    planner: [PLAN, PLAN.replace("Adds two numbers.", "Adds two whole numbers.")],
    coder: [{ text: script("b + a"), hold: writing.hold }, script()],
  });
  const { page, errors, press, button, say, sees } = await visit(address, width);
  await press("New project");
  await page.getByLabel("Request").fill("Add two numbers");
  await page.getByLabel("Step by step").check();
  await checkAccess(page);
  await press("Start");
  expect(await (await sees("approve it with Next")).locator("ol li").count()).toBe(2);

  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press("Attach files")]);
  const upload = (name, buffer) => ({ name, mimeType: "application/octet-stream", buffer });
  await chooser.setFiles([
    upload("notes.txt", Buffer.from("Use ZEBRA42.")),
    upload("wrong.txt", Buffer.from("No")),
    upload("sketch.png", await png()),
  ]);
  await press("Remove wrong.txt");
  await say("Whole numbers only");
  await sees("Adds two whole numbers.");
  expect(team.asked("planner")[1].user).toMatch(/Whole numbers only/);
  expect(team.asked("planner")[1].user).toMatch(/ZEBRA42/);
  const own = await sees("Whole numbers only");
  expect(await own.locator(".files").textContent()).toBe("notes.txt 1 KiB");
  await expect.poll(() => own.getByAltText("sketch.png").evaluate((image) => image.naturalWidth)).toBe(600);

  await press("Next: write the code");
  await page.locator("#draft", { hasText: "Coder" }).waitFor();
  await checkAccess(page);
  writing.open();
  const first = await sees("script_v1.py");
  await first.locator("summary").click();
  expect(await first.locator("details pre").textContent()).toBe(adder("b + a").trimEnd());
  await button("Next: review").waitFor();
  expect([await page.locator("#draft .post").count(), await button("Next: write the code").count()]).toEqual([0, 0]);

  await say("Put a first");
  await sees("script_v2.py");
  await say("/diff 1 2");
  expect(await (await sees("From version 1 to version 2")).locator(".added").last().textContent()).toBe(
    "+    return a + b\n",
  );
  await say("/nxt");
  await sees("There is no command nxt");
  await press("Next: review");
  await press("Next: finish");
  await sees("is done");

  const before = await page.locator("#log .post > .markdown").allTextContents();
  await page.reload();
  const last = await sees("is done");
  expect(await page.locator("#log .post > .markdown").allTextContents()).toEqual(before);
  const gap = () => page.locator("#scroller").evaluate((it) => it.scrollHeight - it.scrollTop - it.clientHeight);
  await expect.poll(gap).toBeLessThan(2);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    last.getByLabel("Download script_v2.py").click(),
  ]);
  expect(readFileSync(await download.path(), "utf8")).toBe(adder());
  await page.getByRole("textbox", { name: "Reply" }).fill("/");
  await checkAccess(page);
  expect(errors).toEqual([]);
});

test("the keyboard alone starts a project, replies, picks a command and presses its buttons", async () => {
  const { address, team } = await startDashboard();
  const { page, errors, button, field, sees } = await visit(address);
  const { keyboard } = page;
  async function tabTo(target, key = "Tab", most = 12) {
    await target.waitFor();
    for (let tabs = 0; tabs < most && !(await isFocused(target)); tabs++) await keyboard.press(key);
    expect(await isFocused(target)).toBe(true);
  }
  async function enter(name, key?: string) {
    await tabTo(button(name).and(page.locator(":not([aria-disabled])")), key);
    await keyboard.press("Enter");
  }

  await enter("New project");
  await page.getByRole("dialog").waitFor();
  await keyboard.type("Add two numbers");
  await keyboard.press("Tab");
  await keyboard.press("ArrowDown");
  await enter("Start");
  await sees("approve it with Next");
  await tabTo(field);
  await keyboard.type("Two lines,");
  await keyboard.press("Shift+Enter");
  await keyboard.type("one reply");
  await keyboard.press("Enter");
  await sees("The plan stays as it is.");
  expect(team.asked("planner")[1].user).toMatch(/Two lines,\s+one reply/);

  await enter("Next: write the code", "Shift+Tab");
  // The focus stays in the thread when its button goes, so the next one is a few stops on.
  await enter("Next: review");
  await sees("VERDICT");
  await tabTo(field);
  await keyboard.type("!bud");
  await tabTo(page.getByRole("button", { name: "!budget [TOKENS]" }), "Shift+Tab", 1);
  await keyboard.press("Enter");
  await keyboard.type("3m");
  await keyboard.press("Enter");
  await sees("of 3,000,000 tokens used");

  await page.reload();
  await tabTo(page.getByText("Skip to the reply field"), "Tab", 2);
  await keyboard.press("Enter");
  expect(await isFocused(field)).toBe(true);
  await checkAccess(page);
  expect(errors).toEqual([]);
});

test("Markdown is formatted, and whatever else a message holds stays text", async () => {
  const { origin, address, start } = await startDashboard();
  const { id } = await start("Add two numbers", {}, "program", "steps");
  const { page, errors, say, sees } = await visit(address);
  await sees("approve it with Next");
  await page.locator("#picker").setInputFiles({ name: "own.png", mimeType: "image/png", buffer: await png() });
  const plain = [
    "<img src=x><b>bold</b>",
    "[run](javascript:void(0))",
    "[1]: a footnote",
    `[stop](/api/projects/${id})`,
  ];
  const formatted = [
    `**Strong**, \`a < b\` and [docs](${origin}/docs)`,
    "- one\n  - nested",
    "| a | b |\n|---|---|\n| 1 | 2 |",
    `![mine](own.png) ![theirs](${origin}/theirs.png)`,
    block("<script>1</script>"),
  ];
  await say([...formatted, ...plain].join("\n\n"));
  const text = (await sees("Strong")).locator("> .markdown");
  const all = (selector) => text.locator(selector).allTextContents();
  expect(await all("strong, code, li li, td")).toEqual(["Strong", "a < b", "nested", "1", "2", "<script>1</script>"]);
  expect((await all("p")).slice(-4)).toEqual(plain);
  expect(await all("a[target=_blank]")).toEqual(["docs", "theirs"]);
  expect(
    await text.locator("a, img, b, script").evaluateAll((found) => found.map((it) => it.alt ?? it.tagName)),
  ).toEqual(["A", "mine", "A"]);
  expect(errors).toEqual([]);
});

test("a command opens a new thread, an answer links to one, and an erased project says so", async () => {
  const { address, start } = await startDashboard();
  await start("Add two numbers", {}, "program", "steps");
  const { page, say, sees, press, field } = await visit(address);
  const shows = (name) => page.getByRole("heading", { level: 1, name }).waitFor();
  await sees("approve it with Next");
  await say("/newproject name:second Sum a list");
  await shows("second");
  await sees("approve it with Next");
  expect(await page.locator("#log .operator .markdown").allTextContents()).toEqual(["Sum a list"]);

  await say("/resume add-two-numbers");
  await shows("add-two-numbers");
  await field.fill("Half a thought");
  await page.getByRole("link", { name: "Open second" }).click();
  await shows("second");
  expect(await field.inputValue()).toBe("");
  await say("/delete");
  await press("Erase for good");
  await page.getByRole("alert").getByText("The project is erased.").waitFor();
  await page.getByText("There is no such project.").waitFor();
  await page.locator("#projects a").click();
  await expect.poll(() => field.inputValue()).toBe("Half a thought");
});

test("a store that takes no write is named in a notice", async () => {
  const { address, start, app } = await startDashboard();
  await start("Add two numbers", {}, "program", "steps");
  const { page, say, button } = await visit(address);
  await button("Next: write the code").waitFor();
  for (const write of ["set", "update"] as const) {
    vi.spyOn(app.core.projects.records.store, write).mockRejectedValue(new Error("the disk is full"));
  }
  await say("Whole numbers only");
  await page.getByRole("alert").getByText("nothing has changed: the disk is full").waitFor();
});

test("a stored project with no posts opens, and takes a button and a reply", async () => {
  const { address, start, sees: stored, app, team } = await startDashboard();
  const { id } = await start("Add two numbers", {}, "program", "steps");
  await stored(id, /approve it/);
  const { records } = app.core.projects;
  await records.delete(keys.postOrder(id));
  await records.erase(keys.post(id, "").key);

  const { press, say, sees, button } = await visit(address);
  await press("Next: write the code");
  await button("Next: review").waitFor();
  await say("Name it plus");
  await sees("Name it plus");
  await expect.poll(() => team.asked("coder")[1]?.user).toContain("Name it plus");
});
