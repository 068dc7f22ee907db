import { Refusal } from "../errors.ts";
import { requireVersion } from "../project/rules/turn.ts";
import type { Evidence } from "../project/schema.ts";
import { pathsOf } from "../project/tree.ts";
import { shorten } from "../text/markdown.ts";
import type { StepContext } from "./context.ts";
import { testJobOf } from "./examine.ts";

const LINE_CHARS = 160;

/** Tries the tests that the current version has passed: by the control run, and with up to so many planted faults. */
export async function prove(context: StepContext, evidence: Evidence, faults: number): Promise<Evidence> {
  const { head, verifier, signal } = context;
  const { files, found } = head.tests;
  const { job } = await testJobOf(context, requireVersion(head).files, head.tests, false);
  const telling = [...pathsOf(files.filter(({ owner }) => owner === "tester")), ...(found?.failing ?? [])];
  const known = { passed: evidence.passed, passedBefore: found?.passed ?? [], suiteMs: found?.ms ?? 0 };
  const proof = await verifier.prove({ ...job, ...known, telling, faults }, signal);
  if (proof.kind !== "proved") {
    throw new Refusal(`The tests could not be run again. ${proof.kind === "unavailable" ? proof.advice : ""}`.trim());
  }
  const { discredited, isControlled, caught, untried } = proof;
  const survivors = proof.survivors.map(({ was, now, ...place }) => ({
    ...place,
    was: shorten(was, LINE_CHARS),
    now: shorten(now, LINE_CHARS),
  }));
  if (discredited.length === 0) return { ...evidence, proof: { isControlled, caught, survivors, untried } };
  return {
    ...evidence,
    passed: evidence.passed.filter((id) => !discredited.some((test) => test.id === id)),
    failed: discredited.map(({ id, file, failure }) => ({ id, file, failure })),
  };
}
