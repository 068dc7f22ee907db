import type { z } from "zod";
import { messageOf } from "../errors.ts";

/** A problem says where the fault is, but never quotes the file, which may hold a pasted secret. */
export function parseJson<T>(bytes: Uint8Array, schema: z.ZodType<T>): { value: T } | { problem: string } {
  let json: unknown;
  try {
    json = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch (error) {
    return { problem: `it is not JSON in UTF-8${/ at position \d+/.exec(messageOf(error))?.[0] ?? ""}` };
  }
  const result = schema.safeParse(json);
  if (result.success) return { value: result.data };
  const problems = result.error.issues.map(({ path, message }) => [path.join("."), message].filter(Boolean).join(": "));
  return { problem: problems.slice(0, 5).join("; ") };
}

/** For what a program wrote, where anything else is simply passed over. */
export function jsonIn<T>(text: string, schema: z.ZodType<T>): T | undefined {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
