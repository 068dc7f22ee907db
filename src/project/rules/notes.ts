import { Refusal } from "../../errors.ts";
import { shorten } from "../../text/markdown.ts";
import type { Head } from "../head.ts";
import type { Message } from "../message.ts";
import { button } from "../messages/buttons.ts";
import { notesMessage } from "../messages/summary.ts";
import { listNotes } from "../notes.ts";
import type { Note } from "../schema.ts";
import { hasTesterTests } from "./advance.ts";
import type { Change } from "./change.ts";
import { requireIdle } from "./turn.ts";

/** A note goes with what it added to the plan, and the Tester takes out what it wrote for it. */
export function dropNotes(change: Change, notes: Note[]): void {
  const { head } = change;
  const tested = hasTesterTests(head) ? notes.filter(({ failingBefore }) => failingBefore?.length) : [];
  if (tested.length > 0) requireIdle(head);
  head.notes = head.notes.filter((note) => !notes.includes(note));
  head.unseen.feedback = head.unseen.feedback.filter((text) => !notes.some((note) => note.text === text));
  const names = notes.flatMap(({ names = [] }) => names);
  if (head.plan && names.length > 0) {
    change.revisePlan({
      ...head.plan,
      text: head.plan.text
        .split("\n")
        .filter((line) => !names.includes(line))
        .join("\n"),
    });
  }
  change.say(notesMessage(head, notes));
  if (tested.length > 0) change.agenda.push({ kind: "amend", cause: "dropped", about: listNotes(tested) });
}

/** After a rollback, the notes that led to the later versions still ask for what is now undone. */
export function offerToDrop(head: Head): Message | undefined {
  const { restores = Infinity, number: current = 0 } = head.version ?? {};
  const undone = head.notes.filter(({ version = 0 }) => version >= restores && version < current);
  const [first, last] = [undone[0], undone.at(-1)];
  if (!first || !last) return undefined;
  const listed = undone.map(({ number, text }) => `- **${number}** ${shorten(text.replace(/\s+/g, " "), 120)}`);
  const label = undone.length === 1 ? `Drop note ${first.number}` : `Drop these ${undone.length} notes`;
  return {
    text: ["What these notes led to is undone, but they hold until you drop them:", ...listed].join("\n"),
    buttons: [button(head, label, "dropNotes", { value: `${first.number}-${last.number}` })],
  };
}

/** The button that `offerToDrop` gave. */
export function dropOffered(change: Change, range: string): void {
  const [first = 0, last = 0] = range.split("-").map(Number);
  const notes = change.head.notes.filter(({ number }) => number >= first && number <= last);
  if (notes.length === 0) throw new Refusal("Those notes are gone already.");
  dropNotes(change, notes);
}
