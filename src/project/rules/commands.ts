import type { CommandName } from "../../chat/commands.ts";
import { Refusal } from "../../errors.ts";
import { code, figure } from "../../text/markdown.ts";
import { readTokens } from "../budget.ts";
import type { ActionOf } from "../event.ts";
import { runningStep } from "../head.ts";
import type { Message } from "../message.ts";
import { button } from "../messages/buttons.ts";
import { notesMessage, progress, spending } from "../messages/summary.ts";
import { advance, finish } from "./advance.ts";
import { startAuto } from "./auto.ts";
import type { Change } from "./change.ts";
import { requireFresh } from "./clicks.ts";
import { startEvolve } from "./evolve.ts";
import { invite } from "./guests.ts";
import { resume } from "./resume.ts";
import { endLoop, interrupt, requireIdle, requireVersion, runSoon } from "./turn.ts";

type Command = ActionOf<"command">;

const HANDLERS: Partial<Record<CommandName, (change: Change, command: Command) => void>> = {
  next: advance,
  auto: startAuto,
  resume: (change) => resume(change),
  evolve: (change, { options }) => startEvolve(change, Number(options.rounds ?? 3), options.goal ?? ""),
  invite: (change, { options }) => invite(change, options.user),

  stop(change) {
    if (!runningStep(change.head) && !change.head.loop) throw new Refusal("Nothing is running.");
    interrupt(change);
    endLoop(change, "Stopped.");
    if (!change.lastSaid) change.say("Stopped. Nothing from that step was kept. `!next` runs it again.");
    const { waiting } = change.head;
    if (waiting.length > 0) change.say("What you wrote meanwhile is kept, and is answered when you go on.");
    change.offering = true;
  },

  done(change) {
    requireVersion(change.head);
    interrupt(change);
    endLoop(change, "Stopped.");
    if (change.slot !== undefined) change.say("Stopped.");
    for (const reply of change.head.waiting.splice(0)) {
      change.say(
        `Left unanswered: ${code(reply.text.slice(0, 200) || "an upload")}. Send it again to reopen the project.`,
      );
    }
    finish(change);
  },

  rollback(change, { options }) {
    requireIdle(change.head);
    const current = requireVersion(change.head).number;
    const version = Number(options.version ?? current - 1);
    if (current === 1) throw new Refusal("Version 1 is the only one, so there is nothing to go back to.");
    if (version < 1 || version >= current) {
      throw new Refusal(`Version ${current} is current. Name an earlier one, from 1 to ${current - 1}.`);
    }
    change.moveOn();
    change.agenda.push({ kind: "restore", version }, { kind: "test" });
  },

  run(change, { options, files }) {
    requireVersion(change.head);
    runSoon(change, { kind: "run", args: options.args ?? "", files });
  },

  publish(change) {
    requireVersion(change.head);
    runSoon(change, { kind: "publish" });
  },

  test(change, { options: { command } }) {
    requireIdle(change.head);
    if (command === undefined) requireVersion(change.head);
    if (command !== undefined) {
      const chosen = command === "default" ? undefined : command;
      change.changeTests({
        command: chosen,
        found: change.head.tests.found && { ...change.head.tests.found, ms: undefined },
      });
      change.say(`Tests now run with ${chosen ? code(chosen) : "the project's usual runner"}.`);
    }
    if (change.head.version) runSoon(change, { kind: "test" });
  },

  progress(change) {
    change.say(progress(change));
    change.offering = true;
  },

  notes(change, { options: { drop } }) {
    const { head } = change;
    const note = head.notes.find((candidate) => String(candidate.number) === drop);
    if (drop !== undefined && !note) throw new Refusal(`There is no note ${drop}. \`!notes\` lists them.`);
    head.notes = head.notes.filter((other) => other !== note);
    head.feedback = head.feedback.filter((text) => text !== note?.text);
    change.say(notesMessage(head, note));
  },

  budget(change, { options: { tokens } }) {
    if (tokens !== undefined) {
      const cap = readTokens(tokens);
      if (cap === undefined) throw new Refusal("Give the new cap in tokens, as in `!budget 3000000` or `!budget 3m`.");
      if (cap < change.tokenCap) throw new Refusal(`The cap is ${figure(change.tokenCap)}, and can only be raised.`);
      change.head.tokenCap = cap;
    }
    change.say(`${spending(change)} The operator's daily caps apply as well.`);
    change.offering = tokens !== undefined;
  },

  delete(change) {
    const { head } = change;
    change.say({
      text: `Erase ${code(head.name)} with all its versions, notes and tests? This cannot be undone. ${head.thread.platform === "terminal" ? "Its folder goes too." : "What is already posted here stays."}`,
      buttons: [button(head, "Erase for good", "erase", { style: "danger" })],
    });
  },
};

export function onCommand(change: Change, command: Command, lookedUp: Message | undefined): void {
  requireFresh(change.head, command.stamp);
  if (lookedUp) change.say(lookedUp);
  else HANDLERS[command.name]?.(change, command);
}
