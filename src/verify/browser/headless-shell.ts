// Ubuntu's Chromium is a snap, which cannot start in a sandbox. There the browser is Playwright's own build.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { botPackages } from "../../assets.ts";

export const playwrightFolder = () => join(botPackages("playwright-core"), "playwright-core");

export function isUbuntu(): boolean {
  return existsSync("/etc/os-release") && /^ID(_LIKE)?=.*\bubuntu\b/m.test(readFileSync("/etc/os-release", "utf8"));
}

/** It is kept inside playwright-core, so that it needs no home folder and goes when that is upgraded. */
export const shellInstaller = () => [
  ...["env", "PLAYWRIGHT_BROWSERS_PATH=0", process.execPath, join(playwrightFolder(), "cli.js")],
  ...["install", "--with-deps", "--only-shell", "chromium"],
];

/** The program's path, once it is installed. Started through a link, it misses its graphics library and draws nothing. */
export function headlessShell(): string | undefined {
  const browsers = join(playwrightFolder(), ".local-browsers");
  const within = (folder: string) => readdirSync(folder).map((name) => join(folder, name));
  return (existsSync(browsers) ? within(browsers) : [])
    .filter((browser) => existsSync(join(browser, "INSTALLATION_COMPLETE")))
    .flatMap(within)
    .map((folder) => join(folder, "chrome-headless-shell"))
    .find(existsSync);
}
