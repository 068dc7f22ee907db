import { XMLParser } from "fast-xml-parser";
import { z } from "zod";
import { messageOf } from "../../errors.ts";
import { finished, type ReportEvent } from "./events.ts";

const Text = z.string().optional();
const Notes = z.array(z.object({ "@_message": Text, "#text": Text }).catch({})).optional();
const Case = z.object({ "@_name": z.string(), "@_classname": Text, failure: Notes, error: Notes, skipped: Notes });

const parser = new XMLParser({
  ignoreAttributes: false,
  parseTagValue: false,
  alwaysCreateTextNode: true,
  htmlEntities: true,
  isArray: (_name, _path, _isLeaf, isAttribute) => !isAttribute,
});

/** Suites nest to any depth. */
function casesIn(node: unknown): unknown[] {
  if (typeof node !== "object" || node === null) return [];
  return Object.entries(node).flatMap(([name, child]) => (name === "testcase" ? child : casesIn(child)));
}

function eventOf(test: z.infer<typeof Case>): ReportEvent {
  const [fault] = [...(test.failure ?? []), ...(test.error ?? [])];
  const [message = "", text = ""] = [fault?.["@_message"], fault?.["#text"]];
  return finished(
    { id: [test["@_classname"], test["@_name"]].filter(Boolean).join("::") },
    fault ? "failed" : test.skipped ? "skipped" : "passed",
    (text.includes(message) ? text : `${message}\n${text}`) || "The test failed.",
  );
}

export function readJUnit(text: string): ReportEvent[] {
  try {
    const cases = z.array(Case).parse(casesIn(parser.parse(text, true)));
    return [{ type: "began" }, ...cases.map(eventOf), { type: "ended" }];
  } catch (error) {
    return [{ type: "problem", text: `The JUnit report cannot be read: ${messageOf(error)}` }];
  }
}
