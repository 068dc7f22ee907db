import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { quote } from "shell-quote";
import type { Finding } from "../chat/platform.ts";
import { messageOf } from "../errors.ts";
import { git } from "../git/program.ts";
import { loadRecipes } from "../recipes/recipes.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { type Settings, SettingsSchema } from "../settings.ts";
import { BROWSER } from "../verify/browser/browser.ts";
import { isUbuntu, shellInstaller } from "../verify/browser/headless-shell.ts";
import type { Toolchain } from "../verify/language.ts";
import { DISPLAY, LANGUAGES } from "../verify/languages.ts";
import { python } from "../verify/python/language.ts";
import { missingFrom } from "../verify/stage.ts";
import { hasModel, loadSettings } from "./environment.ts";
import { createLog } from "./logger.ts";
import { modelNames } from "./models.ts";
import { checkSlackPair } from "./start.ts";
import { createToolbox } from "./tools.ts";

const TOOLCHAINS = [...LANGUAGES, { name: "Programs with a window", toolchain: DISPLAY }];

export function checkNode(version = process.versions.node): Finding {
  const least: string = createRequire(import.meta.url)("threadsmith/package.json").engines.node.replace(">=", "");
  const ok = isAtLeast(version, least);
  return { ok, subject: "Node", detail: version, fix: ok ? undefined : `Install Node ${least} or later.` };
}

/** There are no settings to go on with if any is wrong. */
export function checkSettings(): { settings?: Settings; findings: Finding[] } {
  const subject = "Settings";
  try {
    const settings = loadSettings();
    checkSlackPair(settings);
    if (hasModel(settings)) modelNames(settings);
    return { settings, findings: [{ ok: true, subject, detail: "Each has a valid value." }, ...unknownSettings()] };
  } catch (error) {
    return { findings: [{ ok: false, subject, detail: messageOf(error) }] };
  }
}

function unknownSettings(): Finding[] {
  return Object.keys(process.env)
    .filter((name) => name.startsWith("THREADSMITH_") && !(name in SettingsSchema.shape))
    .map((subject) => ({
      ok: true,
      subject,
      detail: "There is no such setting.",
      fix: "Compare it with .env.example.",
    }));
}

export async function checkSandbox(settings: Settings): Promise<Finding[]> {
  const subject = "Sandbox";
  // A wrong list of repositories is a finding of its own, and must not hide this one.
  const tools = createToolbox({ ...settings, THREADSMITH_REPOSITORIES: undefined }, createLog("silent", []));
  const found = await tools.sandbox();
  if ("advice" in found) {
    const ok = settings.THREADSMITH_SANDBOX === "off";
    return [{ ok, subject, detail: "Nothing is run, so no project can pass.", fix: found.advice }];
  }
  const { sandbox } = found;
  const isolation =
    sandbox.kind === "host"
      ? { detail: "Generated code runs with this user's files and network.", fix: "Set THREADSMITH_SANDBOX=auto." }
      : { detail: `${sandbox.kind} works.` };
  const toolchains = TOOLCHAINS.map(({ name, toolchain }) => checkToolchain(sandbox, name, toolchain));
  return [{ ok: true, subject, ...isolation }, ...(await Promise.all(toolchains))];
}

/** Python is what a project is written in unless it says otherwise. The others are a choice. */
async function checkToolchain(sandbox: Sandbox, subject: string, toolchain: Toolchain): Promise<Finding> {
  if (!(await missingFrom(sandbox, [toolchain], new AbortController().signal))) {
    return { ok: true, subject, detail: "Can be run in the sandbox." };
  }
  const ok = toolchain !== python.toolchain;
  return { ok, subject, detail: "Cannot be run in the sandbox.", fix: wayToGet(toolchain, sandbox) };
}

const asWord = (word: string) => (/^[\w=/.-]+$/.test(word) ? word : quote([word]));

function wayToGet(toolchain: Toolchain, { kind }: Sandbox): string {
  const packages = toolchain.debian.join(" ") || "nodejs";
  if (kind === "docker" || kind === "podman") {
    return `The image lacks it. Add ${packages} to THREADSMITH_SANDBOX_APT_PACKAGES, or unset that and THREADSMITH_SANDBOX_BASE_IMAGE.`;
  }
  if (toolchain === BROWSER && isUbuntu()) {
    return `Ubuntu's Chromium is a snap, which cannot start in the sandbox. Install Playwright's: \`${shellInstaller().map(asWord).join(" ")}\``;
  }
  return existsSync("/usr/bin/apt")
    ? `Run \`sudo apt install ${packages}\`.`
    : `Install what Debian calls ${packages}.`;
}

export async function checkRecipes(settings: Settings): Promise<Finding[]> {
  const { recipes, broken } = await loadRecipes(settings.THREADSMITH_RECIPES_DIR);
  const fix = "Correct it as docs/recipes.md describes, or remove its folder.";
  return [
    { ok: true, subject: "Recipes", detail: [...recipes.keys()].join(", ") },
    ...broken.map(({ name, reason }) => ({ ok: false, subject: `Recipe ${name}`, detail: reason, fix })),
  ];
}

/** Older ones cannot be kept from the machine's own settings. */
const OLDEST_GIT = "2.32";
const OLDEST_TO_MERGE = "2.38";

export async function checkGit(): Promise<Finding[]> {
  const printed = await git(".", ["version"]).catch(() => "");
  const version = /\b\d+\.\d+(\.\d+)?/.exec(printed)?.[0];
  const ok = version !== undefined && isAtLeast(version, OLDEST_GIT);
  const fix = `Install git ${OLDEST_GIT} or later (\`sudo apt install git\`). Repositories, \`publish\` and \`evolve\` need it.`;
  const remark = ok && !isAtLeast(version, OLDEST_TO_MERGE) ? `. Only \`sync\` needs ${OLDEST_TO_MERGE} or later.` : "";
  return [
    { ok, subject: "Git", detail: version ? version + remark : "It is not installed.", fix: ok ? undefined : fix },
  ];
}

function isAtLeast(version: string, least: string): boolean {
  return version.localeCompare(least, "en", { numeric: true }) >= 0;
}
