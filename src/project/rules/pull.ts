import { Refusal } from "../../errors.ts";
import { code, paragraphs, shorten } from "../../text/markdown.ts";
import type { ActionOf, Tidings } from "../event.ts";
import { syncButton } from "../messages/buttons.ts";
import { newsMessage } from "../messages/pull.ts";
import type { OutcomeOf } from "../outcome.ts";
import { quote } from "../quoted.ts";
import type { Member } from "../schema.ts";
import { nameOf } from "../speech.ts";
import type { Change } from "./change.ts";
import { onReply } from "./replies.ts";

const KEPT_REMARKS = 100;
const HANDED_CHARS = 12_000;

export function onPushed(change: Change, { text, files, seen, pull }: OutcomeOf<"pushed">): void {
  const { head } = change;
  if (head.repository) head.repository.seen = seen;
  if (pull && head.pull?.number !== pull.number) head.pull = { ...pull, told: [], remarks: [] };
  change.say({ text, files: files.map(({ path, hash }) => ({ name: path, hash })) });
  change.offering = !pull || head.verdict?.is !== "PASS";
}

export function onBehind(change: Change, { reason }: OutcomeOf<"behind">): void {
  change.say({ text: reason, buttons: [syncButton(change.head)] });
  change.offering = false;
}

/** The thread hears of it. No model does, until a manager hands it over. */
export function onNews(change: Change, { pull: number, items }: ActionOf<"news">): void {
  const { head } = change;
  for (const item of items) {
    const { pull } = head;
    if (pull?.number !== number || pull.told.includes(item.key)) continue;
    const { key, kind, hash, log } = item;
    pull.told.push(key);
    if (hash)
      pull.remarks = [...pull.remarks, { key, hash, log, source: sourceOf(item), isCheck: kind === "check" }].slice(
        -KEPT_REMARKS,
      );
    change.say(newsMessage(head, item));
    if (kind === "merged" || kind === "closed") head.pull = undefined;
  }
}

function sourceOf({ kind, who, where }: Tidings): string {
  return kind === "check" ? shorten(who, 100) : `review comment by ${nameOf(who)}${where ? ` on ${where}` : ""}`;
}

/** A comment becomes a note like any reply. A log is too long for one, and goes with the quoted material. */
export function handOver(change: Change, key: string, by: Member, text = ""): void {
  const { pull } = change.head;
  const remark = pull?.remarks.find((each) => each.key === key);
  if (!pull || !remark) throw new Refusal("That was handed over already, or its pull request is closed.");
  pull.remarks = pull.remarks.filter((each) => each !== remark);
  const { isCheck, source } = remark;
  const reply = isCheck
    ? {
        text: `Mend what makes the check ${code(source)} fail. Its log is in the quoted material.`,
        quoted: [quote(`The log of the check ${source}`, text, HANDED_CHARS)],
      }
    : { text: paragraphs(`Address the ${source}`, quote(`The ${source}`, text, HANDED_CHARS)) };
  change.say(`Handed to the Coder: the ${isCheck ? "log of " : ""}${code(source)}.`);
  onReply(change, { ...reply, to: "coder", files: [] }, by);
}
