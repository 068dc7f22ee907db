import type { FileTree } from "../../files/file-tree.ts";
import type { TestCase } from "../verifier.ts";
import type { ReportEvent } from "./events.ts";
import { locate } from "./locate.ts";

type Named = Extract<ReportEvent, { id: string }>;

export const NEVER_RAN = "This test never ran.";

export interface Report {
  cases: TestCase[];
  problems: string[];
  remedy?: string;
  /** The file that the run was in when it was cut short. */
  cutShortIn?: string;
}

/** The last word on each test. A name that comes up again after its result is another test, and gets a number. */
function lastWords(events: ReportEvent[]): Named[] {
  const latest = new Map<string, Named>();
  const results = new Map<string, number>();
  for (const event of events) {
    if (!("id" in event)) continue;
    const before = results.get(event.id) ?? 0;
    const id = before === 0 ? event.id : `${event.id} (${before + 1})`;
    latest.set(id, { ...event, id, file: event.file ?? latest.get(id)?.file });
    if (event.type === "finished") results.set(event.id, before + 1);
  }
  return [...latest.values()];
}

function caseOf(event: Named, sources: FileTree, stopped: string | undefined): TestCase {
  const { id, file } = event;
  if (event.type === "finished") {
    return { id, file, status: event.status, ...(event.failure && { failure: locate(event.failure, sources, file) }) };
  }
  const error = event.type === "listed" ? NEVER_RAN : (stopped ?? "The program exited in the middle of this test.");
  return { id, file, status: "failed", failure: { error, trace: [] } };
}

/** Where the run was when it was cut short, if it was. */
function interruption(events: ReportEvent[], tests: Named[], { stopped, lastOutput }: Ending) {
  const count = (type: ReportEvent["type"]) => events.filter((event) => event.type === type).length;
  const test = tests.findLast((event) => event.type === "started");
  if (!stopped && !test && count("began") <= count("ended")) return undefined;
  const reason = stopped ?? "The tests ended early: the program exited or crashed.";
  const said = stopped ? "" : `\n${lastOutput}`;
  if (test) return { file: test.file ?? test.id.split("::")[0], text: `${reason} It was in ${test.id}.${said}` };
  const loads = events.filter((event) => event.type === "loading" || event.type === "loaded");
  const unfinished = loads.find((event, index) => event.type === "loading" && loads[index + 1]?.type !== "loaded");
  if (unfinished?.type !== "loading") return { text: reason + said };
  const { file } = unfinished;
  return { file, text: `${reason} It was being imported by ${file}: keep start-up behind a main guard.${said}` };
}

interface Ending {
  /** Why the sandbox ended the run, if it did. */
  stopped: string | undefined;
  lastOutput: string;
}

/** A test that was announced and has no result has failed, and so has a file that did not load. */
export function settle(events: ReportEvent[], sources: FileTree, ending: Ending): Report {
  const tests = lastWords(events);
  const unloadable = events.filter((event) => event.type === "unloadable");
  const problems = events.filter((event) => event.type === "problem");
  const cutShort = interruption(events, tests, ending);
  return {
    cases: [
      ...[...new Map(unloadable.map(({ file, failure }) => [file, failure]))].map(([file, cause]): TestCase => {
        const failure = locate(cause, sources, file);
        return { id: file, file, status: "failed", failure: { ...failure, error: `Could not load: ${failure.error}` } };
      }),
      ...tests.map((event) => caseOf(event, sources, ending.stopped)),
    ],
    problems: [...problems.map(({ text }) => text), ...(cutShort ? [cutShort.text] : [])],
    remedy: problems.find(({ remedy }) => remedy)?.remedy,
    cutShortIn: cutShort?.file,
  };
}
