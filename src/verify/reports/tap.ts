import { posix } from "node:path";
import { finished, type ReportEvent, type Status } from "./events.ts";

interface Point {
  name: string;
  status: Status;
  detail: string;
  /** Undefined for a bare assertion. */
  children?: Point[];
}

const POINT = /^(not )?ok\b(?: (\d+))?(?: -)?/;
const DIRECTIVE = /(?<!\\)# ?(?:(skip|todo)\b|time=)/i;

/** The points of a stream in which each subtest is indented by four. Old versions of tap put some in braces. */
function pointsIn(lines: string[]): Point[] {
  const points: Point[] = [];
  let inner: string[] | undefined;
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? "";
    if (line.startsWith("    ")) {
      inner ??= [];
      inner.push(line.slice(4));
    }
    const [start, not, number = ""] = POINT.exec(line) ?? [];
    if (start === undefined) continue;
    const take = (belongs: (next: string) => boolean) => {
      const block: string[] = [];
      while (at + 1 < lines.length && belongs(lines[at + 1] ?? "")) block.push(lines[++at] ?? "");
      return block;
    };
    const isBlock = lines[at + 1] === "  ---";
    const notes = take((next) => (isBlock ? /^( {2}(?!\.\.\.$)|$)/ : /^( {2}\S|#(?! Subtest))/).test(next));
    if (line.endsWith(" {")) inner = take((next) => next !== "}").map((each) => each.slice(4));
    const directive = DIRECTIVE.exec(line);
    points.push({
      name:
        line
          .slice(start.length, directive?.index)
          .trim()
          .replace(/\\([#\\])/g, "$1") || `test ${number}`,
      status: directive?.[1] ? "skipped" : not ? "failed" : "passed",
      detail: notes
        .filter((note) => !/^ +(---|(duration_ms|type|failureType):)/.test(note))
        .join("\n")
        .replace(/^#/gm, "")
        .trim(),
      children: inner && pointsIn(inner),
    });
    inner = undefined;
  }
  return points;
}

/** The Test Anything Protocol, by its outermost results. Nothing for output that is not in it. */
export function readTap(text: string): ReportEvent[] {
  // A command that runs several files prints a plan for each.
  const plans = (text.match(/(?<=^1\.\.)\d+/gm) ?? []).map(Number);
  if (plans.length === 0 && !/^TAP version \d+$/m.test(text)) return [];
  const results = pointsIn(text.split(/\r?\n/)).map(({ name, status, detail }) =>
    finished({ id: name }, status, detail || "The test failed."),
  );
  const planned = plans.reduce((sum, plan) => sum + plan, 0);
  const isWhole = plans.length > 0 && results.length === planned && !/^Bail out!/m.test(text);
  return [{ type: "began" }, ...results, ...(isWhole ? [{ type: "ended" } as const] : [])];
}

function errorOf({ name, detail, children = [] }: Point): string {
  const cause = children.find(({ status }) => status === "failed");
  return cause ? errorOf(cause) : `${name}\n${detail}`;
}

function subtests(points: Point[], file: string, above: string[]): ReportEvent[] {
  return points.flatMap((point) => {
    if (!point.children) return [];
    const names = [...above, point.name];
    const test = { id: `${file}::${names.join(" > ")}`, file };
    return [...subtests(point.children, file, names), finished(test, point.status, errorOf(point))];
  });
}

/** The stream of the runner `tap`, whose outermost points are files. The last line says in which folder it ran. */
export function readTapFiles(text: string, stderr: string): ReportEvent[] {
  const lines = text.trimEnd().split("\n");
  const folder = /^# folder: (.*)$/.exec(lines.at(-1) ?? "")?.[1] ?? "";
  return pointsIn(lines).flatMap((point): ReportEvent[] => {
    const { status, children = [] } = point;
    const file = posix.join(folder, point.name);
    if (status === "failed" && children.length === 0) {
      // The stream has only the exit status. The error is what was printed above the frame that names the file.
      const frame = stderr.indexOf(`${file}:`);
      const end = frame < 0 ? stderr.length : stderr.indexOf("\n\nNode.js v", frame);
      const said = stderr
        .slice(0, end < 0 ? undefined : end)
        .split(/^Node\.js v.*$/m)
        .at(-1)
        ?.slice(-3000)
        .trim();
      return [{ type: "unloadable", file, failure: { error: said || point.detail, trace: [] } }];
    }
    // The file's own result stands for its bare assertions, and for a crash after its subtests.
    return [...subtests(children, file, []), finished({ id: file, file }, status, errorOf(point))];
  });
}
