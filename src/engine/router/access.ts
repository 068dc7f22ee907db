import type { CommandName } from "../../chat/commands.ts";
import type { Incoming, Person, Place } from "../../chat/platform.ts";
import { isOperator, type Platform } from "../../chat/platform.ts";
import { messageOf, Refusal } from "../../errors.ts";
import type { Click } from "../../project/event.ts";
import type { Head } from "../../project/head.ts";
import { isFromRepository } from "../../project/standing.ts";
import { code } from "../../text/markdown.ts";
import { isOpenTo, type Repository } from "../../transfer/repositories.ts";
import type { Core } from "../core.ts";

/** Lists of ids. An empty list of users, roles or channels restricts nothing. For servers, see `checkServer`. */
export interface AccessRules {
  users: string[];
  roles: string[];
  channels: string[];
  servers: string[];
  /** A user or a role, everywhere or as `WORKSPACE:ID` in one server. */
  admins: string[];
}

type AccessDeps = Pick<Core, "projects" | "log"> & { access: AccessRules; platform: Pick<Platform, "vouchesFor"> };

const FOR_ADMINS: (CommandName | Click)[] = ["stop", "resume", "delete", "erase", "progress", "trace", "diff", "files"];

const ON_REPOSITORY: (CommandName | Click)[] = ["publish", "pr", "sync", "fork", "handOver"];

export function isAdmin(rules: AccessRules, person: Person, place: Place): boolean {
  const ids = [person.id, ...person.roles].flatMap((id) => [id, `${place.workspace}:${id}`]);
  return isOperator(place) || ids.some((id) => rules.admins.includes(id));
}

export async function checkMayStart(deps: AccessDeps, person: Person, place: Place): Promise<void> {
  if (isOperator(place)) return;
  const rules = deps.access;
  await checkServer(deps, person, place);
  if (rules.channels.length > 0 && !rules.channels.includes(place.channel)) {
    throw new Refusal("Projects cannot be started in this channel. The bot's operator can tell you where they can.");
  }
  const isOpen = rules.users.length + rules.roles.length === 0;
  const isListed = rules.users.includes(person.id) || person.roles.some((role) => rules.roles.includes(role));
  if (!isOpen && !isListed && !isAdmin(rules, person, place)) {
    throw new Refusal("You are not among those who may start projects. The bot's operator can add you.");
  }
}

/** With no list, a bot that anyone can add serves its owners' servers, and those that have projects. */
async function checkServer(
  { access, log, projects, platform: adapter }: AccessDeps,
  person: Person,
  place: Place,
): Promise<void> {
  const { platform, workspace } = place;
  const fields = { platform, server: workspace, user: person.id };
  if (access.servers.includes(workspace)) return;
  if (access.servers.length === 0) {
    if (!adapter.vouchesFor) return;
    const isVouchedFor = await adapter.vouchesFor(workspace).catch((error) => {
      log.warn({ ...fields, error: messageOf(error) }, "Could not check who is in a server");
    });
    if (isVouchedFor || (await projects.threads(platform, workspace)).length > 0) return;
    if (isVouchedFor === undefined) throw new Refusal("I could not check whether I may serve this server. Try again.");
  }
  log.warn(fields, "Refused a server. To serve it, list it with your others in THREADSMITH_ALLOWED_SERVERS");
  throw new Refusal(`I am not open to this server. The bot's operator can add it: its id is ${code(workspace)}.`);
}

export function isHome(head: Head, place: Place): boolean {
  return head.thread.platform === place.platform && head.thread.workspace === place.workspace;
}

export function mayResume(rules: AccessRules, head: Head, { person, place }: Incoming): boolean {
  return head.managers.includes(person.id) || isAdmin(rules, person, place);
}

/** A private thread of an open channel is private too, so the channel alone does not settle it. */
export function wouldExpose({ thread }: Head, place: Place): boolean {
  return thread.private && !(place.private && place.channel === thread.channel);
}

export function checkMayAct(
  { access, repositories }: { access: AccessRules; repositories: Repository[] },
  head: Head,
  { person, place }: Incoming,
  action: CommandName | Click,
): void {
  if (!head.managers.includes(person.id) && !(FOR_ADMINS.includes(action) && isAdmin(access, person, place)))
    throw new Refusal("Only this project's managers can do that. One of them can add you with `!invite`.");
  if (ON_REPOSITORY.includes(action) && isFromRepository(head) && !repositoryFor(repositories, head, person))
    throw new Refusal(
      "That needs this project's repository, which is not listed for you. Ask the bot's operator, or another manager.",
    );
}

/** The project's repository, if this person may use it now. Being a manager gives no such right. */
export function repositoryFor(repositories: Repository[], head: Head, person: Person): Repository | undefined {
  return repositories.find((each) => each.name === head.repository?.name && isOpenTo(each, person));
}
