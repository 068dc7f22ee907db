// Takes docs/images/dashboard.png: npx tsx scripts/screenshot.ts [FOLDER FOR MORE VIEWS]
// The model's replies are scripted. The tests, the clock's picture and the page are real.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { assetPath } from "../src/assets.ts";
import { openApp } from "../src/cli/app.ts";
import { openDashboard } from "../src/cli/dashboard.ts";
import { readSettings } from "../src/settings.ts";
import { APPROVAL, bash, file, serveTeam } from "../tests/support/team.ts";
import { launchChromium } from "../tests/web/browser.ts";

const SIZES = [
  [1440, 960],
  [390, 844],
  [320, 640],
] as const;
const VIEWS = ["Thread", "Versions", "Proof", "Turns"];

const PLAN = `# Analog clock
A window with a clock face whose hands follow the time.

## Requirements
1. angles(h, m, s) returns the hour, minute and second hands' angles, in degrees clockwise from twelve.
2. The hour and minute hands creep between the marks, and the afternoon looks like the morning.
3. A tkinter window shows the face and redraws the hands every second.

## Interface
- Entry point: \`clock.py\`
- \`angles(h, m, s)\``;

const CASES = {
  r1_midnight: "angles(0, 0, 0) == (0, 0, 0)",
  r1_three_o_clock: "angles(3, 0, 0) == (90, 0, 0)",
  r1_second_hand: "angles(0, 0, 15)[2] == 90",
  r2_afternoon_wraps: "angles(15, 0, 0)[0] == 90",
  r2_hour_hand_creeps: "angles(3, 30, 0)[0] == 105",
  r2_minute_hand_creeps: "angles(0, 10, 30)[1] == 63",
};
const TESTS = Object.entries(CASES).map(([name, claim]) => `\n\ndef test_${name}():\n    assert ${claim}\n`);

const SUITE = `from clock import angles\n${TESTS.join("")}`;
const TICK = "\n\ndef test_n1_whole_seconds():\n    assert angles(0, 0, 15.7)[2] == 90\n";

const clock = (hour: string, minute: string, second = "s") => `import math
import time
import tkinter as tk

SIZE = 360


def angles(h, m, s):
    """Degrees clockwise from twelve, for each hand."""
    hour = ${hour}
    minute = ${minute}
    return hour, minute, ${second} * 6


def point(angle, length):
    turn = math.radians(angle)
    return SIZE / 2 + length * math.sin(turn), SIZE / 2 - length * math.cos(turn)


def tick(face):
    face.delete("hand")
    styles = [(80, 9, "#1b1e2b"), (120, 6, "#1b1e2b"), (138, 3, "#e5484d")]
    for angle, (length, width, colour) in zip(angles(*time.localtime()[3:6]), styles):
        face.create_line(point(angle, -14), point(angle, length), width=width, fill=colour, capstyle="round", tags="hand")
    face.after(1000, tick, face)


if __name__ == "__main__":
    face = tk.Canvas(tk.Tk(), width=SIZE, height=SIZE, bg="white", highlightthickness=0)
    face.pack()
    face.create_oval(8, 8, SIZE - 8, SIZE - 8, width=8, outline="#5b5bd6")
    for mark in range(60):
        face.create_line(point(mark * 6, 157 if mark % 5 else 150), point(mark * 6, 163), width=2)
    for hour in range(1, 13):
        face.create_text(point(hour * 30, 128), text=hour, font=("Helvetica", -25, "bold"))
    tick(face)
    face.mainloop()
`;

const CREEPING = ["h % 12 * 30 + m / 2", "m * 6 + s / 10"] as const;
const team = await serveTeam({
  planner: PLAN,
  tester: [file("test_clock.py", SUITE), file("test_clock.py", SUITE + TICK, "A test for whole seconds.")],
  coder: [
    file("clock.py", clock("h * 30", "m * 6"), "A clock face with three hands."),
    file("clock.py", clock(...CREEPING), "The hands now creep between the marks."),
    bash("grep -n 's \\* 6' clock.py"),
    file("clock.py", clock(...CREEPING, "int(s)"), "The second hand now **ticks**: `angles` drops the fraction."),
  ],
  reviewer: APPROVAL,
});
const dataDir = mkdtempSync(join(tmpdir(), "threadsmith-"));
const prices = ["planner", "coder", "tester", "reviewer"].map((model) => `${model}=2/8`).join();
const settings = { THREADSMITH_DATA_DIR: dataDir, THREADSMITH_PRICES: prices, THREADSMITH_PLANTED_FAULTS: "6" };
const app = await openApp(readSettings({ ...team.env, ...settings }));
const browser = await launchChromium();
try {
  const { origin, token } = await openDashboard(app, []);
  const page = await browser.newPage({ viewport: { width: 1440, height: 960 }, deviceScaleFactor: 1.25, locale: "en" });
  page.setDefaultTimeout(180_000);
  const press = (name: string) => page.getByRole("button", { name, exact: true }).click();
  const [more] = process.argv.slice(2);

  await page.goto(`${origin}/#token=${token}`);
  await press("New project");
  await page.getByLabel("Request").fill("Make an analog clock in tkinter");
  await press("Start");
  await page.locator("#heading", { hasText: "done" }).waitFor();
  await page.getByLabel("Reply", { exact: true }).fill("Let the second hand tick, in whole seconds");
  await press("Send");
  await page.getByRole("button", { name: "Next: finish" }).waitFor();
  await page.reload({ waitUntil: "load" });
  await page.locator(".diff").waitFor();
  await page.locator(".picture img").evaluate((image: HTMLImageElement) => image.decode());
  await page.screenshot({ path: assetPath("docs/images/dashboard.png") });

  for (const [width, height] of more ? SIZES : []) {
    await page.setViewportSize({ width, height });
    for (const view of width > 1200 ? VIEWS.slice(1) : VIEWS) {
      await page.getByRole("link", { name: view, exact: true }).click();
      await page.getByRole("region", { name: view }).locator("h2").first().waitFor();
      for (const colorScheme of ["light", "dark"] as const) {
        await page.emulateMedia({ colorScheme });
        await page.screenshot({ path: join(more ?? "", `${width}-${view}-${colorScheme}.png`) });
      }
    }
  }
} finally {
  await browser.close();
  await app.close();
  await team.close();
  rmSync(dataDir, { recursive: true });
}
