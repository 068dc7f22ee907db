import type { FileTree } from "../../files/file-tree.ts";
import { TEST_FILE } from "./packages/projects.ts";

/** A runner's settings may name any file, so those that could be tests by their names are read. */
const MAY_BE_TEST =
  /((^|[\W_])(tests?|specs?|checks?|unit|e2e|int(egration)?|suites?|cy|steps)|[a-z](Tests?|Spec))([\W_].*)?\.[cm]?[jt]sx?$/;
const CALLS_RUNNER = /^(await )?(test|it|describe|suite|t(ap)?\.test)(\.\w+)?\(\s*["'`]/m;

/** The test files that have none of the usual names, such as `spec/fee.js`. */
export function otherTests(baseline: FileTree): string[] {
  return baseline.paths.filter(
    (path) => MAY_BE_TEST.test(path) && !TEST_FILE.test(path) && CALLS_RUNNER.test(baseline.text(path) ?? ""),
  );
}
