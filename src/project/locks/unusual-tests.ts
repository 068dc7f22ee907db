import type { FileTree } from "../../files/file-tree.ts";
import { isTestFile } from "../../verify/conventions.ts";
import { LANGUAGES, languageOf } from "../../verify/languages.ts";

const HELPER =
  /(^|\/)(__fixtures__\/|_?(test(ing)?[-_]?(util|helper|support)|spec[-_]?helper|setup[-_]?test)s?(\/|\.\w+$))/i;
const SAMPLE = /(^|\/)(fixtures|golden|expected)\//;
/** In languages that only a command set by hand can test. */
const FOREIGN =
  /(^|\/)(test_[^/]*|[^/]*[._](test|spec))\.(rb|exs|php|lua|dart|c|cc|cpp|sh)$|(Test|Tests|Spec)\.(java|kt|scala|cs|php|swift)$|\.(bats|feature)$|(^|\/)t\/[^/]*\.t$/;
const SPEC_FOLDER = /^(.*\/)?specs?\//;

/** The baseline's tests and helpers that their usual names do not give away. */
export function unusualTests(baseline: FileTree): string[] {
  const tests = [
    ...LANGUAGES.flatMap((language) => language.otherTests?.(baseline) ?? []),
    ...baseline.paths.filter((path) => FOREIGN.test(path)),
  ];
  const folderOf = (path: string) => SPEC_FOLDER.exec(path)?.[0];
  // A `spec` folder with no test in it holds a specification.
  const folders = new Set(
    [...tests, ...baseline.paths.filter((path) => folderOf(path) && isTestFile(path))].map(folderOf),
  );
  folders.delete(undefined);
  const isHelper = (path: string) =>
    HELPER.test(path) || folders.has(folderOf(path)) || (SAMPLE.test(path) && languageOf(path));
  return [...tests, ...baseline.paths.filter(isHelper)];
}
