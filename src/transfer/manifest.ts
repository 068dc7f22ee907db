import { createHash } from "node:crypto";
import { z } from "zod";
import { Refusal } from "../errors.ts";
import { parseJson } from "../text/json.ts";
import type { ArchivedVersion } from "./archive.ts";
import { isProjectPath } from "./paths.ts";

export const MANIFEST_NAME = "threadsmith.json";
/** Format 2 adds modes, links and the setup command. A project with none is written as 1, which older releases read. */
const FORMATS = [1, 2] as const;

const path = z.string().refine(isProjectPath, "must be a relative path inside the project");
const count = z.int().nonnegative();
const at = z.number().min(0).max(8.64e15);
/** Where some contents lie in the folder, and their hash when exported. */
const stored = z.object({ file: z.string(), sha256: z.string() });

const version = z.object({
  number: count,
  at,
  summary: z.string(),
  planRevision: count,
  changed: z.array(stored.extend({ path, mode: z.enum(["executable", "link"]).optional() })),
  removed: z.array(path),
  owners: z.array(z.tuple([path, z.enum(["manager", "tester"])])),
  locked: z.array(path),
  tests: z.object({ passed: count, failed: count }).optional(),
  verdict: z.enum(["PASS", "PARTIAL", "FAIL", "UNVERIFIED", "BLOCKED"]).optional(),
});

const manifest = z.object({
  format: z.literal(FORMATS, `must be ${FORMATS.join(" or ")}; a higher one needs a newer Threadsmith`),
  name: z.string().min(1),
  request: z.string(),
  recipe: z.string(),
  phase: z.enum(["planning", "coding", "reviewing", "done"]),
  notes: z.array(z.string()),
  testCommand: z.string().optional(),
  setupCommand: z.string().optional(),
  plans: z
    .array(stored.extend({ revision: count, at }))
    .refine((all) => rises(all.map((plan) => plan.revision)), "must be in order"),
  versions: z.array(version).refine((all) => rises(all.map(({ number }) => number)), "must be in order"),
  reviews: z.array(stored.extend({ version: count, at })),
});

export type Manifest = z.infer<typeof manifest>;
export type Stored = z.infer<typeof stored>;

export function parseManifest(bytes: Uint8Array): Manifest {
  const parsed = parseJson(bytes, manifest);
  if ("value" in parsed) return parsed.value;
  throw new Refusal(`${MANIFEST_NAME} cannot be read: ${parsed.problem}. Mend it, or export the project again.`);
}

export function sha256(bytes: Uint8Array): string {
  return createHash("sha256").update(bytes).digest("hex");
}

function rises(numbers: number[]): boolean {
  return numbers.every((number, index) => number > (numbers[index - 1] ?? -1));
}

// In the manifest, revision 0 stands for no plan, and on version 1 for existing work.

export function planInManifest({ planRevision = 0 }: ArchivedVersion): { planRevision: number } {
  return { planRevision };
}

export function planOfManifest(number: number, revision: number): Pick<ArchivedVersion, "planRevision" | "isOriginal"> {
  return revision > 0 ? { planRevision: revision } : { isOriginal: number === 1 };
}
