import axe from "axe-core";
import type { Browser, BrowserContext, Locator, Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { launchChromium } from "./browser.ts";

export const DESKTOP = 1440;
export const PHONE = 320;

let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser.close());

/** Opens the page in a browser of its own, or in another tab of `context`. */
export async function visit(address: string, width = DESKTOP, context?: BrowserContext) {
  const tabs = context ?? (await browser.newContext({ viewport: { width, height: 720 }, hasTouch: width === PHONE }));
  onTestFinished(() => tabs.close());
  const page = await tabs.newPage();
  page.setDefaultTimeout(60_000);
  const errors: string[] = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  await page.goto(address);
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const field = page.getByRole("textbox", { name: "Reply" });
  return {
    page,
    errors,
    button,
    field,
    press: (name: string) => button(name).click(),
    view: (name: string) => page.getByRole("link", { name, exact: true }).click(),
    /** Waits for a message of the thread. */
    async sees(hasText: string | RegExp): Promise<Locator> {
      const post = page.locator("#log .post", { hasText }).last();
      await post.waitFor();
      return post;
    },
    async say(text: string) {
      await field.fill(text);
      await button("Send").click();
    },
  };
}

export const isFocused = (target: Locator) => target.evaluate((element) => element === document.activeElement);

/** In both themes axe finds nothing serious, no target is under 24 px tall, and nothing is wider than the screen. */
export async function checkAccess(page: Page): Promise<void> {
  await page.evaluate(axe.source);
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate(() =>
      window.axe.run({ iframes: false, resultTypes: ["violations"], rules: { "target-size": { enabled: true } } }),
    );
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    expect(
      serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`)),
    ).toEqual([]);
  }
  const faults = await page.evaluate(() => {
    const shown = (selector) => [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility());
    const targets = shown("button, summary, select, textarea, input:not([type=radio]), a:not(.markdown a)");
    return [
      ...targets.filter((each) => each.getBoundingClientRect().height < 24),
      ...shown("html, #scroller, .pane, #tabs, .card, dialog").filter((each) => each.scrollWidth > each.clientWidth),
    ].map((each) => each.outerHTML.slice(0, 200));
  });
  expect(faults).toEqual([]);
}
