import { isTestFile } from "./conventions.ts";
import type { ProjectText, Shows } from "./language.ts";
import { languageOf } from "./languages.ts";

/** In a larger project, one file's import of a window or a chart says nothing of what its entry point shows. */
const SMALL_PROJECT_SOURCES = 40;

/** What the program shows, as far as its sources tell. */
export function showsOf(entry: string, project: ProjectText): Shows | undefined {
  const language = languageOf(entry);
  const sources = project.paths.filter((path) => languageOf(path) === language && !isTestFile(path));
  const telling = sources.length > SMALL_PROJECT_SOURCES ? [entry] : sources;
  return language?.shows?.(
    telling.map((path) => project.text(path) ?? ""),
    entry,
    project,
  );
}
