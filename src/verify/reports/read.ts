import type { SandboxResult } from "../../sandbox/sandbox.ts";
import { type ReportEvent, readEvents } from "./events.ts";
import { readJest } from "./jest.ts";
import { readJUnit } from "./junit.ts";
import { readTap, readTapFiles } from "./tap.ts";

/** The events of whichever reports a job left in `$OUT` or printed; undefined if there was none. */
export function readReports({ out, stdout, stderr }: SandboxResult): ReportEvent[] | undefined {
  const read = (pattern: RegExp, reader: (text: string) => ReportEvent[]) =>
    [...out].filter(([name]) => pattern.test(name)).map(([, bytes]) => reader(new TextDecoder().decode(bytes)));
  const ours = [
    ...read(/^events\.jsonl$/, readEvents),
    ...read(/^report-\d+\.json$/, readJest),
    ...read(/^report-\d+\.tap$/, (text) => readTapFiles(text, stderr)),
  ].flat();
  // A command that has a known runner write JUnit XML as well would otherwise count each test twice.
  const hasResults = ours.some((event) => event.type === "finished");
  const events = [...ours, ...read(hasResults ? /^report-\d+\.xml$/ : /\.xml$/, readJUnit).flat()];
  if (events.length > 0) return events;
  const tap = readTap(stdout);
  return tap.length > 0 ? tap : undefined;
}
