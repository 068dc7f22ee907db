import { join } from "node:path";
import { cached } from "../../sandbox/cache.ts";
import { browserTests } from "../browser/browser.ts";
import { type Facilities, Impasse, type Layout } from "../language.ts";
import { ManifestProblem, Unavailable } from "../packages/ecosystem.ts";
import { Installer } from "./packages/installer.ts";
import { requirement } from "./packages/requirements.ts";
import { survey } from "./packages/survey.ts";

const PLAYWRIGHT = "playwright==1.66.1";

/** The fixtures of harness/modules/threadsmith_browser.py, for tests that ask for them. Playwright is fetched on first use. */
export async function withBrowser(
  workspace: Layout,
  { sandbox, cacheDir }: Facilities,
  signal: AbortSignal,
): Promise<Partial<Layout>> {
  const sources = browserTests(workspace)
    .filter((path) => path.endsWith(".py"))
    .map((path) => workspace.files.text(path) ?? "");
  if (sources.length === 0) return {};
  const env = { ...workspace.env, PYTEST_PLUGINS: "threadsmith_browser" };
  if (!sources.some((source) => /\b(page|playwright)\b/.test(source))) return { env };
  const { version, platform } = await survey(sandbox, [], [], signal);
  const installer = new Installer({ sandbox, cacheDir, interpreter: { version, platform } }, signal);
  const PLAYWRIGHT_PY = await cached(join(cacheDir, "packages"), [PLAYWRIGHT, version, platform], (folder) =>
    installer.install({ requirements: [requirement("", PLAYWRIGHT)] }, folder),
  ).catch((error) => {
    if (!(error instanceof Unavailable || error instanceof ManifestProblem)) throw error;
    throw new Impasse(`The tests need ${PLAYWRIGHT}. ${error.message}`, "That is for the bot's operator to see to.");
  });
  return { env, lend: { ...workspace.lend, PLAYWRIGHT_PY } };
}
