import { isCommandName } from "../../chat/commands.ts";
import { Refusal } from "../../errors.ts";
import { LIMITS } from "../../files/limits.ts";
import { code } from "../../text/markdown.ts";
import { currentEvidence, type Head, type Reply, runningStep } from "../head.ts";
import { notesToFold } from "../notes.ts";
import type { Persona, Phase } from "../schema.ts";
import { isApprovalPhrase, isCourtesy, isFeedback } from "../speech.ts";
import type { Step } from "../step.ts";
import { advance, startCoder } from "./advance.ts";
import type { Change } from "./change.ts";
import { setHaltedTurnAside } from "./turn.ts";
import { acceptUpload } from "./uploads.ts";

const PERSONA_OF_PHASE: Record<Phase, Persona> = {
  planning: "planner",
  coding: "coder",
  reviewing: "reviewer",
  done: "coder",
};

export function onReply(change: Change, { to, text, files }: Reply): void {
  const { head } = change;
  if (text === "" && files.length === 0) return;
  if (!to && files.length === 0) refuseMistypedCommand(text, PERSONA_OF_PHASE[head.phase]);
  const step = runningStep(head);
  const obstacle = obstacleTo(to, head);
  if (obstacle) throw new Refusal(obstacle);
  if (!step && !to && files.length === 0 && head.phase === "planning" && head.plan && isApprovalPhrase(text)) {
    advance(change);
    return;
  }
  if (head.waiting.reduce((chars, reply) => chars + reply.text.length, text.length) > 2 * LIMITS.messageChars) {
    throw new Refusal("Too much is waiting for the next turn already. Send that again once this turn has ended.");
  }
  head.waiting.push({ to, text, files });
  if (step)
    change.say(head.loop ? "Noted. That steers the next step." : "Noted. That gets its answer after this turn.");
  setHaltedTurnAside(head);
}

/** A lone "stop" or "!nxt" would else be kept as a note, and paid for as a turn. */
function refuseMistypedCommand(text: string, persona: Persona): void {
  const word = /^(\w+)[.!]*$/.exec(text)?.[1]?.toLowerCase();
  if (word && isCommandName(word)) {
    throw new Refusal(
      `That did nothing. \`!${word}\` is the command, and \`${persona}: ${word}\` sends it as a reply.`,
    );
  }
  if (/^!\w+$/.test(text)) throw new Refusal(`There is no command ${code(text.slice(1))}. \`!help\` lists them.`);
}

function obstacleTo(persona: Persona | undefined, head: Head): string | undefined {
  if (persona === undefined || persona === "planner") return undefined;
  if (head.phase === "planning") return "Only the Planner works until the plan is approved. `!next` approves it.";
  const isBeingWritten = runningStep(head) !== undefined;
  if (persona === "coder" || head.version || isBeingWritten) return undefined;
  return "There is no version yet. `!next` starts the Coder.";
}

/** Answers, in one turn, all the waiting replies that are for the same persona as the first. */
export function answerWaiting(change: Change): void {
  const { head } = change;
  const addressee = (reply: Reply) => {
    if (reply.to && !obstacleTo(reply.to, head)) return reply.to;
    return head.loop && head.phase === "reviewing" ? "coder" : PERSONA_OF_PHASE[head.phase];
  };
  const [first] = head.waiting;
  if (!first) return;
  const persona = addressee(first);
  const replies = head.waiting.filter((reply) => addressee(reply) === persona);
  head.waiting = head.waiting.filter((reply) => !replies.includes(reply));

  const files = replies.flatMap((reply) => reply.files);
  const texts = replies.map((reply) => reply.text).filter(Boolean);
  acceptUpload(change, files);
  for (const text of texts.filter(isFeedback)) keepFeedback(change, text, persona);
  if (head.plan && notesToFold(head.notes, change.circumstances.contextTokens).length > 0) {
    change.agenda.push({ kind: "fold" });
  }

  const said = texts.join("\n\n");
  const nothingToAnswer = isCourtesy(said) && (files.length > 0 || head.phase === "done" || head.loop !== undefined);
  if (persona === "planner" && head.phase === "planning") {
    change.agenda.push({ kind: "plan", said: said || "Take the files that I have added into account." });
  } else if (!nothingToAnswer) {
    address(change, persona, said);
  } else if (files.length === 0 && head.phase === "done") {
    change.say("Glad to help. Reply with a change whenever you want to reopen it.");
  }
}

function address(change: Change, persona: Persona, said: string): void {
  const { head, agenda } = change;
  const steps: Record<Persona, Step> = {
    planner: { kind: "plan", said },
    coder: { kind: "code", said },
    tester: { kind: "amend", cause: "asked", said },
    reviewer: { kind: "review", said },
  };
  const untested = !currentEvidence(head) && !agenda.some((step) => step.kind === "test");
  if (persona === "reviewer" && untested) agenda.push({ kind: "test" });
  if (persona === "coder" && isFeedback(said)) startCoder(change, said);
  else agenda.push(steps[persona]);
}

/** Feedback holds in every later turn as a note, and stands in the way of `done` until the Coder has seen it. */
export function keepFeedback(change: Change, text: string, heardBy: Persona): void {
  const { head } = change;
  head.notes = head.notes.filter((note) => note.text !== text);
  head.notes.push({ number: ++head.counts.notes, text });
  const isForCoder = heardBy !== "tester" && head.phase !== "planning";
  if (isForCoder && !head.feedback.includes(text)) head.feedback.push(text);
}
