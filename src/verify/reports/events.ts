import { z } from "zod";
import { jsonIn } from "../../text/json.ts";

const Failure = z.object({ error: z.string(), trace: z.array(z.string()) });
const test = { id: z.string(), file: z.string().optional() };

/** Every runner's report is read into these. The harness writes them itself for pytest and node:test. */
const ReportEvent = z.discriminatedUnion("type", [
  /** A runner that begins and does not end was cut short. */
  z.object({ type: z.enum(["began", "ended", "loaded"]) }),
  z.object({ type: z.literal("loading"), file: z.string() }),
  z.object({ type: z.literal("unloadable"), file: z.string(), failure: Failure }),
  z.object({ type: z.enum(["listed", "started"]), ...test }),
  z.object({
    type: z.literal("finished"),
    ...test,
    status: z.enum(["passed", "failed", "skipped"]),
    failure: Failure.optional(),
  }),
  /** With a remedy, it is one that no change to the program can mend. */
  z.object({ type: z.literal("problem"), text: z.string(), remedy: z.string().optional() }),
  z.object({ type: z.literal("output"), text: z.string() }),
]);
export type ReportEvent = z.infer<typeof ReportEvent>;
export type Status = Extract<ReportEvent, { type: "finished" }>["status"];

export function readEvents(text: string): ReportEvent[] {
  return text.split("\n").flatMap((line) => jsonIn(line, ReportEvent) ?? []);
}

export function finished(test: { id: string; file?: string }, status: Status, error: string): ReportEvent {
  return { type: "finished", ...test, status, ...(status === "failed" && { failure: { error, trace: [] } }) };
}
