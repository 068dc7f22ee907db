import { Refusal } from "../../errors.ts";
import { code, some } from "../../text/markdown.ts";
import type { ActionOf, Click } from "../event.ts";
import type { Member } from "../schema.ts";
import type { Change } from "./change.ts";
import { adopt } from "./guests.ts";
import { dropOffered } from "./notes.ts";
import { handOver } from "./pull.ts";
import { interrupt, requireIdle, retry } from "./turn.ts";

const CLICKS: Record<Click, (change: Change, value: string, by: Member, text?: string) => void> = {
  adopt,
  handOver,
  dropNotes: dropOffered,

  allow: (change) => answerPackages(change, "Allowed", change.head.allowedPackages),
  deny: (change) => answerPackages(change, "Not installed", change.head.refusedPackages),

  setAside(change, index) {
    const { tests } = change.head;
    const test = tests.ruled[Number(index)];
    requireIdle(change.head);
    if (test === undefined || tests.setAside.includes(test)) throw new Refusal("That test is already set aside.");
    change.say(`Your test ${code(test)} is set aside, and no longer counts.`);
    change.changeTests({ setAside: [...tests.setAside, test] });
    change.agenda.push({ kind: "test" });
  },

  erase(change) {
    interrupt(change);
    change.head.waiting = [];
    change.head.deleted = true;
  },
};

export function onClick(change: Change, { click, value, text }: ActionOf<"click">, by: Member): void {
  CLICKS[click](change, value, by, text);
}

function answerPackages(change: Change, answer: string, list: string[]): void {
  const { turn } = change.head;
  if (turn?.state !== "asking") throw new Refusal("No package is waiting for an answer.");
  change.say(`${answer}: ${some(turn.packages)}.`);
  list.push(...turn.packages);
  change.moveOn();
  retry(change);
}
