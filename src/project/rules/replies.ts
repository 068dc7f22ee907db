import { diffChars } from "diff";
import { COMMAND_NAMES, isCommandName } from "../../chat/commands.ts";
import { Refusal } from "../../errors.ts";
import { LIMITS } from "../../files/limits.ts";
import { code } from "../../text/markdown.ts";
import type { ActionOf } from "../event.ts";
import { currentEvidence, type Head, type Reply, runningStep } from "../head.ts";
import { takeQuoted } from "../quoted.ts";
import type { Member, Persona, Phase } from "../schema.ts";
import { isApprovalPhrase } from "../speech.ts";
import { isSpokenTo, STEPS, type Step } from "../step.ts";
import { pathsOf } from "../tree.ts";
import { isApproval } from "../verdict.ts";
import { advance, startPlanning } from "./advance.ts";
import type { Change } from "./change.ts";
import { setAside } from "./turn.ts";
import { acceptUpload } from "./uploads.ts";

const PERSONA_OF_PHASE: Record<Phase, Persona> = {
  planning: "planner",
  coding: "coder",
  reviewing: "reviewer",
  done: "coder",
};

const ANSWERED_BY = {
  coder: { kind: "code" },
  tester: { kind: "amend", cause: "asked" },
  reviewer: { kind: "review" },
} as const satisfies Record<Exclude<Persona, "planner">, Step>;

/** No rule reads a reply. A persona does, and what comes of that decides whether it becomes a note. */
export function onReply(change: Change, { to, text, files, quoted, readUntil, sent }: Reply, author: Member): void {
  const { head } = change;
  if (text === "" && files.length === 0) return;
  if (!to && files.length === 0) refuseMistypedCommand(text, addresseeOf(head, { text, files }));
  const step = runningStep(head);
  const obstacle = obstacleTo(to, head);
  if (obstacle) throw new Refusal(obstacle);
  if (!step && !to && files.length === 0 && head.phase === "planning" && head.plan && isApprovalPhrase(text)) {
    takeQuoted(head, { quoted, readUntil });
    advance(change);
    return;
  }
  if (head.waiting.reduce((chars, reply) => chars + reply.text.length, text.length) > 2 * LIMITS.messageChars) {
    throw new Refusal("Too much is waiting for the next turn already. Send that again once this turn has ended.");
  }
  head.waiting.push({ to, text, files, quoted, readUntil, sent, author: author.name });
  if (step) change.say("Noted. That steers the next step.");
  setAside(head);
}

/** A reply that still waits is taken as it now stands. */
export function onRevised(change: Change, { id, reply }: ActionOf<"revise">): void {
  const { head } = change;
  const was = head.waiting.find(({ sent }) => sent?.id === id);
  const gist = (each: Reply) => JSON.stringify([each.to, each.text, pathsOf(each.files)]);
  if (!was || (reply && gist(reply) === gist(was))) return;
  const now = reply && (reply.text || reply.files.length > 0) ? [{ ...reply, author: was.author }] : [];
  head.waiting = head.waiting.flatMap((each) => (each === was ? now : [each]));
  change.say(now.length > 0 ? "Noted, as you have edited it." : "That reply is withdrawn.");
}

/** A lone "stop" or "!nxt" would else be paid for as a turn. */
function refuseMistypedCommand(text: string, persona: Persona): void {
  const word = /^(\w+)[.!]*$/.exec(text)?.[1]?.toLowerCase();
  if (word && isCommandName(word)) {
    throw new Refusal(
      `That did nothing. \`!${word}\` is the command, and \`${persona}: ${word}\` sends it as a reply.`,
    );
  }
  const [, typed = ""] = /^[!/]([a-z]{3,20})(?:\s|$)/i.exec(text) ?? [];
  const meant = typed && COMMAND_NAMES.find((name) => name.length > 2 && isSlipFor(name, typed.toLowerCase()));
  if (meant)
    throw new Refusal(
      `There is no command ${code(typed)}. Did you mean \`!${meant}\`? \`${persona}:\` in front sends it as a reply.`,
    );
  if (/^!\w+$/.test(text)) throw new Refusal(`There is no command ${code(text.slice(1))}. \`!help\` lists them.`);
}

/** One letter is missing or too many, or two are swapped. */
function isSlipFor(name: string, typed: string): boolean {
  const changed = diffChars(name, typed)
    .filter(({ added, removed }) => added || removed)
    .map(({ value }) => value);
  return (
    changed.join("").length === 1 || (changed.length === 2 && changed[0]?.length === 1 && changed[0] === changed[1])
  );
}

function obstacleTo(persona: Persona | undefined, head: Head): string | undefined {
  if (persona === undefined || persona === "planner") return undefined;
  if (head.phase === "planning") return "Only the Planner works until the plan is approved. `!next` approves it.";
  const isBeingWritten = runningStep(head) !== undefined;
  if (persona === "coder" || head.version || isBeingWritten) return undefined;
  return "There is no version yet. `!next` starts the Coder.";
}

function addresseeOf(head: Head, { to }: Reply): Persona {
  if (to && !obstacleTo(to, head)) return to;
  const hasNoComments = head.loop || isApproval(head.verdict?.is);
  return hasNoComments && head.phase === "reviewing" ? "coder" : PERSONA_OF_PHASE[head.phase];
}

/** The waiting replies that a step's persona can take in mid-turn. Files and quoted material need a turn of their own, and so does `evolve`. */
export function steeringFor(head: Head, step: Step): Head["waiting"] {
  if (!isSpokenTo(step) || head.loop?.kind === "evolve") return [];
  const isForIt = (reply: Reply) => (reply.to ?? addresseeOf(head, reply)) === STEPS[step.kind].by;
  return head.waiting.filter((reply) => reply.files.length === 0 && !reply.quoted?.length && isForIt(reply));
}

/** Answers, in one turn, all the waiting replies that are for the same persona as the first. */
export function answerWaiting(change: Change): void {
  const { head } = change;
  const addressee = (reply: Reply) => addresseeOf(head, reply);
  const [first] = head.waiting;
  if (!first) return;
  const persona = addressee(first);
  const replies = head.waiting.filter((reply) => addressee(reply) === persona);
  head.waiting = head.waiting.filter((reply) => !replies.includes(reply));

  for (const reply of replies) takeQuoted(head, reply);
  const thenReview = persona === "coder" && isApproval(head.verdict?.is);
  acceptUpload(
    change,
    replies.flatMap((reply) => reply.files),
  );
  const said = replies.filter(({ text }) => text).map(({ text, author }) => ({ text, author }));
  if (said.length === 0) {
    if (persona === "planner" && head.phase === "planning") startPlanning(change);
    return;
  }
  if (persona === "planner") {
    startPlanning(change, { replies: said, mayBeQuestion: !head.loop });
    return;
  }
  const isUntested = !currentEvidence(head) && !change.agenda.some((step) => step.kind === "test");
  if (persona === "reviewer" && isUntested) change.agenda.push({ kind: "test" });
  if (persona === "tester") change.openExamples();
  change.agenda.push({ ...ANSWERED_BY[persona], replies: said, ...(thenReview && { thenReview }) });
}
