import { build, isBuilt } from "./build.mjs";
import { ensureModules, ensureSqlite, hasCompiler } from "./modules.mjs";
import { IS_UBUNTU, RUN_PACKAGES, TEST_PACKAGES } from "./packages.mjs";
import { say } from "./shell.mjs";
import { ensureSystemPackages } from "./system.mjs";

async function readyToRun() {
  ensureModules();
  await ensureSqlite();
  if (!isBuilt()) build();
}

/** @type {typeof ensureSystemPackages} */
async function readyMachine(packages, options) {
  await ensureSystemPackages(packages, options);
  await readyToRun();
  if (!IS_UBUNTU) return;
  const { ensureBrowser, ensureProfile } = await import("./ubuntu.mjs");
  await ensureProfile();
  await ensureBrowser(options);
}

function compile() {
  // npm calls `prepare` at the end of its own install, which must not set off another.
  if (!hasCompiler()) ensureModules();
  build();
}

/** @type {Record<string, () => void | Promise<void>>} */
const GOALS = {
  start: () =>
    readyMachine(RUN_PACKAGES, { purpose: "to reach repositories, and to run and test programs", tryOnce: true }),
  test: () => readyMachine({ ...RUN_PACKAGES, ...TEST_PACKAGES }, { purpose: "for its tests" }),
  image: readyToRun,
  build: compile,
  prepare() {
    if (!isBuilt()) compile();
  },
};

/**
 * Ends the process, with the reason, if the goal cannot be reached.
 * @param {string} name
 */
export async function setUp(name) {
  const goal = GOALS[name];
  if (!goal) {
    say(`Usage: node scripts/setup.mjs ${Object.keys(GOALS).join("|")}`);
    process.exit(2);
  }
  try {
    await goal();
  } catch (error) {
    say(error instanceof Error ? error.message : String(error));
    process.exit(1);
  }
}
