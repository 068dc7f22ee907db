import { z } from "zod";
import { jsonIn } from "../../text/json.ts";
import { finished, type ReportEvent } from "./events.ts";

const Assertion = z.object({
  ancestorTitles: z.array(z.string()),
  title: z.string(),
  status: z.string(),
  failureMessages: z.array(z.string()).nullish(),
});
const Report = z.object({
  testResults: z.array(
    z.object({ name: z.string(), status: z.string(), message: z.string(), assertionResults: z.array(Assertion) }),
  ),
});

/** The JSON report of jest, which vitest writes too. */
export function readJest(text: string): ReportEvent[] {
  return (jsonIn(text, Report)?.testResults ?? []).flatMap(({ name, status, message, assertionResults }) => {
    const file = name.replace(/^.*?\/work\//, "");
    const events = assertionResults.map((test) =>
      finished(
        { id: `${file}::${[...test.ancestorTitles.filter(Boolean), test.title].join(" > ")}`, file },
        test.status === "passed" || test.status === "failed" ? test.status : "skipped",
        test.failureMessages?.[0] ?? "",
      ),
    );
    const failedAsAWhole = status === "failed" && !assertionResults.some((test) => test.status === "failed");
    return failedAsAWhole ? [...events, { type: "unloadable", file, failure: { error: message, trace: [] } }] : events;
  });
}
