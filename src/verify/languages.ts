import { extname } from "../files/paths.ts";
import { headlessShell } from "./browser/headless-shell.ts";
import { go } from "./go/language.ts";
import type { Language, Toolchain } from "./language.ts";
import { javascript } from "./node/language.ts";
import { web } from "./node/web.ts";
import { python } from "./python/language.ts";
import { rust } from "./rust/language.ts";

/** Where a project mixes languages, the earlier one is likelier to start it: a server before its page, a page before its script. */
export const LANGUAGES: readonly Language[] = [python, go, rust, web, javascript];

/** What a program with a window needs. */
export const DISPLAY: Toolchain = {
  probe: "command -v Xvfb",
  install: "a virtual display (xvfb)",
  debian: ["xvfb", "xdotool", "x11-apps", "x11-xkb-utils", "xkb-data", "fonts-dejavu-core"],
};

/** What `play` needs in a window. */
export const HANDS: Toolchain = { probe: "command -v xdotool", install: "xdotool", debian: [] };

const TOOLCHAINS = [...LANGUAGES.map(({ toolchain }) => toolchain), DISPLAY];

/** What a sandbox must be told, since it knows no language. */
export const SANDBOX_NEEDS = {
  imagePackages: TOOLCHAINS.flatMap(({ debian }) => debian),
  toolchainRoots: TOOLCHAINS.flatMap(({ root }) => (root ? [root] : [])),
  programs: { chromium: headlessShell },
};

export function languageOf(path: string): Language | undefined {
  return LANGUAGES.find((language) => language.extensions.includes(extname(path).toLowerCase()));
}
