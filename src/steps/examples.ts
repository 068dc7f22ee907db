import { toBytes } from "../files/files.ts";
import { functionsOf } from "../personas/read-plan.ts";
import type { FileRef } from "../project/schema.ts";
import { codeIn } from "../text/fences.ts";
import { languageOf } from "../verify/languages.ts";
import type { StepContext } from "./context.ts";

/**
 * The request's examples as the manager's own tests, which outrank a plan and a Tester that got them wrong. Not for
 * existing work, where an example may show the bug, nor where there are tests already.
 */
export async function examplesOf({ head, contents }: StepContext): Promise<FileRef | undefined> {
  const { plan } = head;
  if (plan?.files.length !== 1 || head.existingWork || head.tests.files.length > 0) return undefined;
  const offered = functionsOf(plan.text);
  const file = await languageOf(plan.entry)?.exampleTests?.(codeIn(head.request), plan.entry, (name) =>
    offered.includes(name),
  );
  return file && { ...(await contents.save(file.path, toBytes(file.text), "manager")), isFromRequest: true };
}
