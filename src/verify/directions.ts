import { z } from "zod";
import { isTestFile } from "./conventions.ts";
import type { ProjectText } from "./language.ts";
import { languageOf } from "./languages.ts";
import { buildCommands } from "./node/start.ts";
import { showsOf } from "./shows.ts";

/** How a person runs the program: the commands in order, and what it reads from the environment. */
export const Directions = z.object({
  prepare: z.array(z.string()),
  start: z.string().optional(),
  /** The file to open in a browser, or whether it prints an address to open. */
  page: z.string().optional(),
  serves: z.boolean(),
  variables: z.array(z.string()),
});
export type Directions = z.infer<typeof Directions>;

/** Those that every system has, or that need not be set. */
const USUAL =
  /^(PORT|HOST|HOME|PATH|USER|LANG|TERM|TMPDIR|PWD|NODE_ENV|NO_COLOR|DEBUG|SDL_\w+|DJANGO_SETTINGS_MODULE)$/;
const MOST_SOURCES = 200;

export function directionsFor(entry: string, project: ProjectText): Directions | undefined {
  const language = languageOf(entry);
  if (!language) return undefined;
  const { prepare, start } = language.directions(entry, project);
  // A server in another language may have a front end to build.
  const front = prepare.includes("npm install") || buildCommands(project).length < 2 ? [] : buildCommands(project);
  const sources = project.paths.filter((path) => !isTestFile(path)).slice(0, MOST_SOURCES);
  const names = sources.flatMap((path) => {
    const pattern = languageOf(path)?.variables;
    return pattern ? [...(project.text(path) ?? "").matchAll(pattern)].map(([, name = ""]) => name) : [];
  });
  const shows = showsOf(entry, project);
  return {
    prepare: [...front, ...prepare],
    start,
    page: shows === "page" ? entry : undefined,
    serves: shows === "app",
    variables: [...new Set(names)].filter((name) => !USUAL.test(name)).slice(0, 10),
  };
}

/** For files of which only the names are at hand. */
export function byNames(paths: string[]): ProjectText {
  return { paths, has: (path) => paths.includes(path), text: () => undefined };
}
