import { Refusal } from "../../errors.ts";
import { code, figure } from "../../text/markdown.ts";
import { readSteps } from "../../verify/browser/steps.ts";
import { readTokens } from "../budget.ts";
import type { ActionOf } from "../event.ts";
import { type Head, runningStep } from "../head.ts";
import { button } from "../messages/buttons.ts";
import { progress, spending } from "../messages/summary.ts";
import { isFromRepository } from "../standing.ts";
import { restoring } from "../step.ts";
import { finish } from "./advance.ts";
import type { Change } from "./change.ts";
import { dropNotes } from "./notes.ts";
import { endLoop, interrupt, requireIdle, requireSinceSync, requireVersion, runSoon, setAside } from "./turn.ts";

// The rules of single commands. engine/commands.ts says which command has which.

type Asked = ActionOf<"command">;

export function stop(change: Change, _?: Asked, hadPreview = false): void {
  const isRunning = runningStep(change.head) || change.head.loop;
  if (!isRunning && !hadPreview) throw new Refusal("Nothing is running.");
  if (isRunning) stopTurn(change);
  if (hadPreview) change.say("The preview has ended, and its link no longer works.");
}

function stopTurn(change: Change): void {
  interrupt(change);
  endLoop(change, "Stopped.");
  if (!change.lastSaid) change.say("Stopped. Nothing from that step was kept. `!next` runs it again.");
  const { waiting } = change.head;
  if (waiting.length > 0) change.say("What you wrote meanwhile is kept, and is answered when you go on.");
  change.offering = true;
}

export function done(change: Change): void {
  requireVersion(change.head);
  interrupt(change);
  endLoop(change, "Stopped.");
  if (change.slot !== undefined) change.say("Stopped.");
  setAside(change.head);
  for (const reply of change.head.waiting.splice(0)) {
    change.say(
      `Left unanswered: ${code(reply.text.slice(0, 200) || "an upload")}. Send it again to reopen the project.`,
    );
  }
  finish(change);
}

export function rollback(change: Change, { options }: Asked): void {
  requireIdle(change.head);
  const current = requireVersion(change.head).number;
  const version = Number(options.version ?? current - 1);
  if (current === 1) throw new Refusal("Version 1 is the only one, so there is nothing to go back to.");
  if (version < 1 || version >= current) {
    throw new Refusal(`Version ${current} is current. Name an earlier one, from 1 to ${current - 1}.`);
  }
  requireSinceSync(change.head, version);
  change.moveOn();
  change.agenda.push(...restoring(version));
}

export function run(change: Change, { options, files }: Asked): void {
  requireVersion(change.head);
  runSoon(change, { kind: "run", args: options.args ?? "", files });
}

export function sh(change: Change, { options: { command }, files }: Asked): void {
  requireVersion(change.head);
  if (!command) throw new Refusal("Name a command, as in `!sh grep -rn TODO`.");
  runSoon(change, { kind: "run", args: command, files, isShell: true });
}

export function play(change: Change, { options: { steps = "" } }: Asked): void {
  requireVersion(change.head);
  readSteps(steps);
  runSoon(change, { kind: "run", args: steps, files: [], isPlay: true });
}

export function publish(change: Change): void {
  requireVersion(change.head);
  runSoon(change, { kind: "publish" });
}

export function pr(change: Change, { options: { title }, link }: Asked): void {
  requireRepository(change.head, "`!publish` gives the change as a patch.");
  runSoon(change, { kind: "pr", title, link });
}

export function sync(change: Change): void {
  requireRepository(change.head, "Upload the files that have changed.");
  // A loop compares its attempts with each other.
  if (change.head.loop) requireIdle(change.head);
  runSoon(change, { kind: "sync" });
}

function requireRepository(head: Head, otherwise: string): void {
  if (!isFromRepository(head)) throw new Refusal(`This project did not start from a listed repository. ${otherwise}`);
}

export function test(change: Change, { options: { command } }: Asked): void {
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
}

export function showProgress(change: Change): void {
  change.say(progress(change));
  change.offering = true;
}

export function showNotes(change: Change, { options: { drop } }: Asked): void {
  const { head } = change;
  const note = head.notes.find((candidate) => String(candidate.number) === drop);
  if (drop !== undefined && !note) throw new Refusal(`There is no note ${drop}. \`!notes\` lists them.`);
  dropNotes(change, note ? [note] : []);
}

export function setBudget(change: Change, { options: { tokens } }: Asked): void {
  if (tokens !== undefined) {
    const cap = readTokens(tokens);
    if (cap === undefined) throw new Refusal("Give the new cap in tokens, as in `!budget 3000000` or `!budget 3m`.");
    if (cap < change.tokenCap) throw new Refusal(`The cap is ${figure(change.tokenCap)}, and can only be raised.`);
    change.head.tokenCap = cap;
  }
  change.say(`${spending(change)} The operator's daily caps apply as well.`);
  change.offering = tokens !== undefined;
}

const ERASED_TOO: Record<string, string> = { terminal: "Its folder goes too.", web: "This conversation goes too." };

export function offerToErase(change: Change): void {
  const { head } = change;
  change.say({
    text: `Erase ${code(head.name)} with all its versions, notes and tests? This cannot be undone. ${ERASED_TOO[head.thread.platform] ?? "What is already posted here stays."}`,
    buttons: [button(head, "Erase for good", "erase", { style: "danger" })],
  });
}
