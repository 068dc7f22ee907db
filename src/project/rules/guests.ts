import { Refusal } from "../../errors.ts";
import { code } from "../../text/markdown.ts";
import { button } from "../messages/buttons.ts";
import type { Member } from "../schema.ts";
import { readAddress } from "../speech.ts";
import type { Change } from "./change.ts";
import { onReply } from "./replies.ts";

const MAX_GUESTS = 10;
const MAX_KEPT_CHARS = 4_000;

/** A guest's words reach no model. The first time, managers are shown how to let them. */
export function onGuest(change: Change, person: Member, text: string): void {
  const { head } = change;
  const known = head.guests.find((guest) => guest.person.id === person.id);
  // The buttons stand under the first reply, so a later one must not slip into its place.
  if (known) return;
  head.guests = [...head.guests, { person, text: text.slice(0, MAX_KEPT_CHARS) }].slice(-MAX_GUESTS);
  change.say({
    text: `Only this project's managers steer it, so the reply from ${code(person.name)} reached no model. A manager can pass it on, or make them a manager too.`,
    buttons: [
      button(head, "Use this", "adopt", { value: person.id }),
      button(head, "Invite", "invite", { value: person.id }),
    ],
  });
}

export function adopt(change: Change, personId: string): void {
  const { head } = change;
  const guest = head.guests.find((candidate) => candidate.person.id === personId);
  if (!guest) throw new Refusal("That reply was passed on already, or is too old. Paste it to use it.");
  head.guests = head.guests.filter((other) => other !== guest);
  change.say(`Passing on the reply from ${code(guest.person.name)}.`);
  onReply(change, { ...readAddress(guest.text), files: [] }, guest.person);
}

export function invite(change: Change, personId: string | undefined): void {
  const { head } = change;
  if (!personId) throw new Refusal("Mention the person to invite, as in `!invite @someone`.");
  if (head.managers.includes(personId)) throw new Refusal("They are a manager of this project already.");
  head.managers.push(personId);
  change.say({
    text: "You are now a manager of this project: your replies and commands steer it.",
    notify: [personId],
  });
}
