import { Refusal } from "../../errors.ts";
import { code, some } from "../../text/markdown.ts";
import type { ActionOf, Click } from "../event.ts";
import type { Head } from "../head.ts";
import type { Change } from "./change.ts";
import { adopt } from "./guests.ts";
import { interrupt, requireIdle, retry } from "./turn.ts";

export function requireFresh(head: Head, stamp: number | undefined): void {
  if (stamp !== undefined && stamp !== head.stamp) {
    throw new Refusal("That step was already taken, so the button did nothing. `!progress` shows where things stand.");
  }
}

const CLICKS: Record<Click, (change: Change, value: string) => void> = {
  adopt,

  allow(change) {
    const { head } = change;
    change.say(`Allowed: ${some(head.askedPackages)}.`);
    head.allowedPackages.push(...head.askedPackages.splice(0));
    change.moveOn();
    retry(change);
  },

  deny(change) {
    const { head } = change;
    change.say(`Not installed: ${some(head.askedPackages)}.`);
    head.refusedPackages.push(...head.askedPackages.splice(0));
    change.moveOn();
    retry(change);
  },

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

export function onClick(change: Change, { click, value, stamp }: ActionOf<"click">): void {
  requireFresh(change.head, stamp);
  if ((click === "allow" || click === "deny") && change.head.turn?.state !== "asking") {
    throw new Refusal("No package is waiting for an answer.");
  }
  CLICKS[click](change, value);
}
