import type { CommandName } from "../chat/commands.ts";
import { help } from "../chat/help.ts";
import type { Incoming } from "../chat/platform.ts";
import { Refusal } from "../errors.ts";
import type { PersonEvent } from "../project/event.ts";
import type { Head } from "../project/head.ts";
import { startAuto } from "../project/loops/auto.ts";
import { askToEvolve } from "../project/loops/evolve.ts";
import type { Message } from "../project/message.ts";
import { advance } from "../project/rules/advance.ts";
import * as rules from "../project/rules/commands.ts";
import type { Rule } from "../project/rules/decide.ts";
import { invite } from "../project/rules/guests.ts";
import { resume } from "../project/rules/resume.ts";
import type { Member } from "../project/schema.ts";
import type { Core } from "./core.ts";
import { heavyWork } from "./heavy-work.ts";
import { showDiff, showFiles, showPreview, showTrace } from "./lookups.ts";
import { answer, type RouterDeps } from "./router/deps.ts";
import { fork } from "./router/fork.ts";
import { newProject } from "./router/new-project.ts";
import { routeResume, showUsage } from "./router/resume.ts";

type Options = Record<string, string>;

/** How a command is carried out. Most have only a `rule`. */
interface Handler {
  /** Answers it outside any project's record. `meant` is the project that it is for, if any. `pass` sends it on there. */
  route?(deps: RouterDeps, incoming: Incoming, options: Options, meant: Head | undefined): Promise<unknown>;
  /** Answers it from the project's history. It is `heavy` if its sender can choose what that costs. */
  lookUp?(core: Core, head: Head, options: Options, person: Member): Promise<Message>;
  heavy?: true;
  /** Changes the project. */
  rule?: Rule;
  /** As `rule`, for a command that first does something outside the project's record. */
  ruleAfter?(core: Core, head: Head): Promise<Rule>;
}

/** The one dispatch of commands. chat/commands.ts says how each is spelled. */
export const HANDLERS: Record<CommandName, Handler> = {
  newproject: { route: newProject },
  next: { rule: advance },
  resume: { route: routeResume, rule: (change) => resume(change) },
  stop: {
    async ruleAfter({ previews }, head) {
      const hadPreview = await previews.end(head.id);
      return (change, asked) => rules.stop(change, asked, hadPreview);
    },
  },
  done: { rule: rules.done },
  auto: { rule: startAuto },
  evolve: { rule: (change, { options }) => askToEvolve(change, Number(options.rounds ?? 3), options.goal ?? "") },
  run: { rule: rules.run },
  sh: { rule: rules.sh },
  play: { rule: rules.play },
  preview: { lookUp: showPreview },
  diff: { lookUp: showDiff, heavy: true },
  rollback: { rule: rules.rollback },
  files: { lookUp: showFiles, heavy: true },
  progress: { rule: rules.showProgress },
  trace: { lookUp: showTrace },
  budget: { rule: rules.setBudget },
  notes: { rule: rules.showNotes },
  test: { rule: rules.test },
  publish: { rule: rules.publish },
  pr: { rule: rules.pr },
  sync: { rule: rules.sync },
  fork: { route: fork },
  invite: { rule: (change, { options }) => invite(change, options.user) },
  delete: { rule: rules.offerToErase },
  usage: { route: showUsage },
  help: { route: (deps, incoming) => answer(deps, incoming, help(incoming.place.platform)) },
};

/** The rule for an event that holds a command. A decision is pure, so whatever it needs of the history is read first. */
export async function ruleFor(
  core: Core,
  head: Head,
  { action, number, person }: PersonEvent,
): Promise<Rule | undefined> {
  if (action.kind !== "command") return undefined;
  const { rule, ruleAfter, lookUp, heavy } = HANDLERS[action.name];
  if (!lookUp) return ruleAfter?.(core, head) ?? rule;
  const read = () => lookUp(core, head, action.options, person);
  const work = { id: `${head.id}:${number}`, person: person.id, name: `That \`${action.name}\`` };
  const message = await (heavy ? heavyWork(core, work, read) : read()).catch((error) => {
    if (!(error instanceof Refusal)) throw error;
    return error.message;
  });
  return (change) => change.say(message);
}
