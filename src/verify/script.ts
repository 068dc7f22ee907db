import { assetPath } from "../assets.ts";
import { shellWord } from "../files/paths.ts";
import type { SandboxJob, SandboxResult, SessionNeeds } from "../sandbox/sandbox.ts";
import type { Language, Layout, Shows } from "./language.ts";

const BROWSER_MB = 4096;

export const RUNNER = assetPath("src", "verify");

/** A workspace with its packages lent and its languages' preparations made. */
export interface Stage extends Layout {
  /** The entry's, if it is a known one. */
  language: Language | undefined;
  /** That one and the tests'. */
  languages: Language[];
  shows: Shows | undefined;
  /** Whether the tests start the app. */
  isBrowsed: boolean;
  /** The set-up command, or else each language's build. */
  builds: string[];
  /** The owners' own test command, for each language that has one. */
  suites: Map<Language, string>;
  /** What the languages found that rules out a pass. */
  faults: string[];
}

/** The set-up of each language, of a display if one is needed, and the build. */
export function setUpLines({ languages, shows, builds }: Stage): string[] {
  return [
    '. "$RUNNER/harness/setup.sh"',
    ...new Set(languages.flatMap((language) => language.scripts.setup ?? [])),
    ...(shows === "window" ? ['. "$RUNNER/harness/display/setup.sh"'] : []),
    ...builds.map((build) => `build() { sh -c ${shellWord(build)}; }; must_pass build`),
  ];
}

export function needsOf({ languages, lend, shows }: Stage): SessionNeeds {
  const most = (limit: "memoryMb" | "diskMb") => Math.max(0, ...languages.map((each) => each[limit] ?? 0));
  return {
    lend: { ...lend, RUNNER },
    memoryMb: Math.max(most("memoryMb"), shows === "app" ? BROWSER_MB : 0) || undefined,
    diskMb: most("diskMb") || undefined,
  };
}

/** A job that runs these lines of shell, after the set-up. */
export function shellJob(stage: Stage, lines: string[], args: string[] = []): SandboxJob {
  return {
    ...stage.files.layers(),
    ...needsOf(stage),
    command: ["sh", "-c", [...setUpLines(stage), ...lines].join("\n"), "sh", ...args],
    env: { ...stage.env, ENTRY: stage.entry },
  };
}

/** What the build or the check printed, if that ended the job. */
export function failureOf(step: "build" | "check", { out }: SandboxResult): string | undefined {
  const printed = out.get(`${step}-failed`);
  return printed && new TextDecoder().decode(printed);
}
