import { z } from "zod";

// Reads heads and history of store formats 1 and 2. Only what has changed since is named; the rest passes through.

const PLAN_IS_NEWER = "The plan is newer than the code. Make the code meet it.";

const OldVersion = z
  .looseObject({ origin: z.string(), planRevision: z.number() })
  .transform(({ origin, planRevision, ...version }) => ({
    ...version,
    origin: origin === "upload" && planRevision === 0 ? "original" : origin,
    planRevision: planRevision || undefined,
  }));

const OldReview = z.looseObject({ verdict: z.string(), text: z.string() }).transform((review) => ({
  ...review,
  verdict: review.verdict === "BLOCKED" ? "PARTIAL" : review.verdict,
  caveats: review.text.match(/(?<=^Note: ).*/gm) ?? [],
}));

export const OldEntry = z
  .looseObject({
    step: z.number(),
    fact: z.union([
      z.looseObject({ kind: z.literal("version"), version: OldVersion }),
      z.looseObject({ kind: z.literal("review"), review: OldReview }),
      z.looseObject({ kind: z.enum(["plan", "evidence"]) }),
    ]),
  })
  .transform((entry) => ({ ...entry, step: entry.step < 0 ? undefined : entry.step }));

const OldStep = z.looseObject({ kind: z.string(), cause: z.string().optional(), said: z.string().optional() });
const OldSteps = z.object({ state: z.string(), steps: z.array(OldStep) }).loose();

const OldLoop = z.looseObject({
  stuck: z.boolean().optional(),
  idle: z.boolean().optional(),
  blocked: z.string().optional(),
  past: z.array(z.object({ title: z.string(), outcome: z.string(), kept: z.boolean() })).default([]),
  round: z.looseObject({}).optional(),
});

const Fields = z.looseObject({
  version: OldVersion.optional(),
  review: OldReview.optional(),
  verdict: z.string().optional(),
  haltedBy: z.string().default("It was halted."),
  baseline: z.number().optional(),
  feedback: z.array(z.string()),
  askedPackages: z.array(z.string()),
  turn: OldSteps.extend({ parked: OldSteps.optional() }).optional(),
  loop: OldLoop.optional(),
});

export const OldHead = Fields.transform(({ turn, loop, ...head }) => {
  const feedback = head.feedback.filter((text) => text !== PLAN_IS_NEWER);
  const step = ({ said, ...rest }: z.infer<typeof OldStep>) => {
    if (rest.cause === "ruling") return { ...rest, about: said };
    if (rest.cause === "feedback") return { ...rest, about: feedback.join("\n\n") };
    return { ...rest, replies: said ? [{ text: said }] : undefined };
  };
  // The schema keeps whichever of these the turn's state has.
  const steps = <Turn extends z.infer<typeof OldSteps>>(old: Turn | undefined) =>
    old?.steps.length
      ? { ...old, steps: old.steps.map(step), reason: head.haltedBy, packages: head.askedPackages }
      : undefined;
  return {
    existingWork: false,
    replaced: [],
    refusedPackages: [],
    ...head,
    approvedOn: head.baseline,
    unseen: { plan: feedback.length < head.feedback.length, feedback },
    verdict: head.verdict && { is: head.verdict, reason: head.haltedBy },
    turn: steps(turn && { ...turn, parked: steps(turn.parked) }),
    loop: loop && { ...loop, course: courseOf(loop), protect: [], round: loop.round && { ...loop.round, added: [] } },
    rounds: (loop?.past ?? []).map(({ title, outcome, kept }) => {
      const keptAs = kept ? Number(/\d+/.exec(outcome)) : undefined;
      return { title, outcome, keptAs, steps: "", base: (keptAs ?? 2) - 1, added: [] };
    }),
  };
});

function courseOf({ blocked, stuck, idle }: z.infer<typeof OldLoop>) {
  if (blocked !== undefined) return { is: "givingUp", reason: blocked };
  if (!stuck && !idle) return { is: "trying" };
  return { is: "stalled", why: stuck ? "The Coder repeated an earlier attempt" : "The Coder changed nothing" };
}
