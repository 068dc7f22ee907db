import { stripVTControlCharacters } from "node:util";
import type { FileTree } from "../../files/file-tree.ts";
import { clip } from "../condense.ts";
import type { Failure } from "../verifier.ts";

const MENTION = /(?<![^\s("'])([^\s("']{1,400}\.\w{1,4}):(\d+)/g;
/** Stack frames and the runners' own remarks, which `trace` and `statement` say better. */
const NOISE =
  /^[ \t]{0,99}(at .*(:\d{1,9}|<anonymous>|\(index \d{1,9}\))\)?( \{)?|note: run with .*|thread .{1,400} panicked at .*|● Test suite failed.*|>? {0,9}\d{0,9} \|.*)$/gm;

/** The project's file that a runner means, by a full path, a relative one or only a name. */
function resolve(mention: string, sources: FileTree, near = ""): string | undefined {
  const path = mention.replace(/^(file:)?\/.*?\/work\/|^\.\//, "");
  if (sources.has(path)) return path;
  return near.endsWith(`/${path}`) ? near : sources.paths.find((each) => each.endsWith(`/${path}`));
}

/** These runners print the innermost frame first. */
function framesIn(text: string, sources: FileTree, near?: string): string[] {
  const frames = [...text.matchAll(MENTION)].flatMap(([, mention = "", line]) => {
    const path = resolve(mention, sources, near);
    return path ? [`${path}:${line}`] : [];
  });
  return [...new Set(frames)].reverse();
}

function withoutStack(text: string): string {
  return text
    .replace(/^(file:)?\/\S+:\d+\n.*\n\s*\^*\n/, "")
    .replace(/\ngoroutine \d+ \[[\s\S]*/, "")
    .replace(NOISE, "")
    .replace(/^[ \t]{0,99}\S{1,400}\.go:\d+: /gm, "")
    .replace(/\n\s*\n/g, "\n")
    .trim();
}

/** Adds the innermost place in the project, and the statement there as the Coder wrote it. */
export function locate(failure: Failure, sources: FileTree, near?: string): Failure {
  const text = stripVTControlCharacters(failure.error).slice(0, 20_000);
  const trace = failure.trace.length > 0 ? failure.trace : framesIn(text, sources, near);
  const error = clip(withoutStack(text).replaceAll(/(file:\/\/)?\/job\/work\//g, ""), 2000);
  const [, file, line] = /^(.*):(\d+)$/.exec(trace.at(-1) ?? "") ?? [];
  if (file === undefined) return { error, trace };
  const statement = sources.text(file)?.split("\n")[Number(line) - 1]?.trim();
  return { file, line: Number(line), statement: statement && clip(statement, 500), error, trace };
}
