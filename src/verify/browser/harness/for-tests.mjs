// Gives node:test's tests the globals `openPage` and `appUrl`.
import { after, afterEach } from "node:test";
import { listeningApp } from "./app.mjs";
import { closeBrowser, newPage, PAGE_BASE, pageErrors, portray } from "./pages.mjs";

const { APP_START, ENTRY, PORTRAY, TEST_FILE = process.argv[1] } = process.env;
/** A held test's picture would show the Coder its inputs. */
const isPortrayed = PORTRAY && !/(^|[/._-])held[._-][^/]*$/i.test(TEST_FILE);
let app;
let isInTest = false;
/** What a hook or the top of the file has opened lasts for all its tests. */
let isShared = false;
let last;

globalThis.appUrl = async () => {
  if (!APP_START) throw new Error("The program is no app that listens on a port.");
  if (!app) isShared = !isInTest;
  app ??= listeningApp({ isCopy: true });
  return (await app).url;
};

/** A page once it has loaded. `before` can set up routes or a clock first. */
globalThis.openPage = async (path = APP_START ? "/" : ENTRY, before = () => {}) => {
  const page = await newPage(APP_START ? `${await globalThis.appUrl()}/` : PAGE_BASE);
  await before(page);
  await page.goto(APP_START ? path : path.replace(/^\/$/, ENTRY).replace(/^\/|^http:\/\/localhost\//, ""));
  page.setDefaultTimeout(5000);
  last = { page, isOwn: isInTest };
  return page;
};

async function stopApp() {
  const ending = await app?.catch(() => undefined);
  app = undefined;
  await ending?.stop();
}

export function watchPages(beforeEach, report) {
  beforeEach(() => {
    isInTest = true;
  });
  afterEach(async (test) => {
    const used = last?.isOwn ? last.page : undefined;
    [isInTest, last] = [false, used ? undefined : last];
    if (isPortrayed && used) await portray(used, test?.name).catch(() => {});
    if (!app || isShared) return;
    // Or a page that polls would complain of the app's end.
    for (const context of used?.context().browser().contexts() ?? []) await context.close();
    await stopApp();
  });
  after(async () => {
    if (isPortrayed && last) await portray(last.page).catch(() => {});
    for (const text of pageErrors) report(text);
    await closeBrowser();
    await stopApp();
  });
}
