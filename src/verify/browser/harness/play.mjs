// Does the steps of `play` in a page, and films it. A frame's name is its time.
import { writeFileSync } from "node:fs";
import { join } from "node:path";

const PAUSE_MS = 400;
const FRAME_MS = 100;
const LOOKS_LIKE_CSS = /^[#.[*]|^\w+(=|[#.[:]\S)| > /;

function targetOf(page, words) {
  if (LOOKS_LIKE_CSS.test(words)) return page.locator(words).first();
  const named = page.getByRole("button", { name: words }).or(page.getByRole("link", { name: words }));
  const exactly = page.getByLabel(words, { exact: true }).or(page.getByPlaceholder(words, { exact: true }));
  const tag = /^(button|input|canvas|textarea|select|body|a)$/.test(words) && page.locator(words);
  return (tag || named.or(exactly).or(page.getByText(words, { exact: true }))).first();
}

const STEPS = {
  async click(page, { target }) {
    const [, x, y] = /^(\d+)[, ] *(\d+)$/.exec(target) ?? [];
    await (x ? page.mouse.click(Number(x), Number(y)) : targetOf(page, target).click());
  },
  // A game may look at the keys only once a frame.
  key: (page, { key }) => page.keyboard.press(key, { delay: 60 }),
  hold: (page, { key, seconds }) => page.keyboard.press(key, { delay: seconds * 1000 }),
  type: (page, { target, text }) =>
    text ? targetOf(page, target).pressSequentially(text, { delay: 40 }) : page.keyboard.type(target, { delay: 40 }),
  wait: (page, { seconds }) => page.waitForTimeout(seconds * 1000),
  open: (page, { target }) => page.goto(target.replace(/^\//, "./")),
};

/** Resolves to why a step could not be done, if one could not. */
export async function play(page, steps) {
  const began = Date.now();
  let isOver = false;
  const filming = (async () => {
    while (!isOver) {
      const at = Date.now();
      const frame = await page
        .screenshot({ type: "jpeg", quality: 80, caret: "initial", timeout: 2000 })
        .catch(() => undefined);
      if (frame) writeFileSync(join(process.env.OUT, `frame-${at - began}.jpg`), frame);
      await page.waitForTimeout(Math.max(0, at + FRAME_MS - Date.now()));
    }
  })();
  page.setDefaultTimeout(5000);
  let failure;
  for (const [index, step] of [{ kind: "wait", seconds: 0.3 }, ...steps].entries()) {
    await STEPS[step.kind](page, step).catch((error) => {
      const why =
        error.name === "TimeoutError" ? "nothing like that can be reached on the page" : error.message.split("\n")[0];
      failure = `The step "${step.typed}" failed: ${why}.`;
    });
    // A game runs on, so a wait lasts as long as it says.
    if (failure || (step.kind !== "wait" && steps[index]?.kind !== "wait")) await page.waitForTimeout(PAUSE_MS);
    if (failure) break;
  }
  isOver = true;
  await filming;
  return failure;
}
