// Opens the page and photographs it. Its errors go to standard error, and fail the run.
import { join } from "node:path";
import { closeBrowser, openPage, pageErrors } from "./browser.mjs";

const SETTLE_MS = 600;

try {
  const page = await openPage(process.env.ENTRY.split("/").map(encodeURIComponent).join("/"));
  await page.waitForTimeout(SETTLE_MS);
  await page.screenshot({ path: join(process.env.OUT, "page.png"), timeout: 0 });
} catch (error) {
  pageErrors.add(`The page did not open: ${error.message.split("\n")[0]}`);
}
await closeBrowser();
for (const text of pageErrors) console.error(text);
process.exitCode = pageErrors.size > 0 ? 1 : 0;
