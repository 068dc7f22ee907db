import { createHash } from "node:crypto";
import { type Incoming, isOperator, type Thread } from "../../chat/platform.ts";
import { Refusal } from "../../errors.ts";
import { nameFromRequest } from "../../files/names.ts";
import { issuesIn } from "../../forge/links.ts";
import type { Head } from "../../project/head.ts";
import { maskSecrets } from "../../secrets/mask.ts";
import { count } from "../../text/markdown.ts";
import { joinUploads } from "../../transfer/intake.ts";
import { findRepository, isOpenTo, type Repository } from "../../transfer/repositories.ts";
import { type Brought, startProject } from "../entry.ts";
import { checkMayStart } from "./access.ts";
import { download, unpacked } from "./attachments.ts";
import type { RouterDeps } from "./deps.ts";
import { quotesOf, readDiscussion, readIssues, withNames } from "./material.ts";

type Options = Record<string, string>;

const FETCH_MS = 360_000;
const NONE = "none";
const TELLING_WORDS = 7;
/** The ids of projects that are being founded, and whose they are. */
const arriving = new Map<string, string>();

/** Derived from the event, so that a second copy of it founds nothing. */
export function projectIdOf({ id, place }: Pick<Incoming, "id" | "place">): string {
  return createHash("sha256")
    .update([place.platform, place.workspace, place.channel, id].join("\n"))
    .digest("hex")
    .slice(0, 14);
}

/** The name of the repository that a new project starts from: as given, or that of a linked issue, or the channel's. */
export function repositoryMeant(
  repositories: Repository[],
  { person, place, quotes = [] }: Incoming,
  options: Options,
): string | undefined {
  const { repo, recipe, request = "" } = options;
  if (repo !== undefined)
    return repo.toLowerCase() === NONE && !repositories.some(({ name }) => name === NONE) ? undefined : repo;
  const text = [request, ...quotes.map((each) => each.text)].join("\n");
  const linked = repositories.filter((each) => isOpenTo(each, person) && issuesIn(each, text).length > 0);
  const isDefault = ({ channels }: Repository) => channels?.includes(place.channel);
  // A recipe brings a program of its own.
  return (linked.find(isDefault) ?? linked[0] ?? (recipe ? undefined : repositories.find(isDefault)))?.name;
}

export async function newProject(
  deps: RouterDeps,
  incoming: Incoming,
  options: Options,
  here: Head | undefined,
): Promise<void> {
  const { name, recipe, test, request = "" } = options;
  const thread = here ? undefined : sharedThread(deps, incoming);
  await founding(
    deps,
    incoming,
    async () => {
      const listed = listedFor(deps, incoming, options);
      const sent = await download(withNames(request.trim(), incoming), incoming.attachments);
      const talk = thread && (await readDiscussion(deps, incoming, { thread, after: 0, takesTables: !listed }));
      const said = [...(talk?.quoted ?? []), ...quotesOf(incoming).map((each) => maskSecrets(each, deps.secrets))];
      if (!sent.text && said.length === 0)
        throw new Refusal("Say what to build, as in `/newproject Make an analog clock`.");
      const issues = await readIssues(deps, listed, [sent.text, ...said]);
      const cloned = listed && (await clone(listed));
      const uploads = [cloned?.upload, talk && (await unpacked(talk.files)), sent.upload];
      // "Fix this" makes no name.
      const topic =
        sent.text.replace(/https?:\S+/g, "").split(/\s+/).length < TELLING_WORDS
          ? (issues.title ?? talk?.opening)
          : undefined;
      return {
        request: sent.text || "Do what the quoted material calls for.",
        upload: joinUploads(uploads.filter((upload) => upload !== undefined)),
        name,
        stem: topic ? nameFromRequest(topic) : undefined,
        recipe,
        test,
        repository: cloned?.repository,
        quoted: [...said, ...issues.quoted],
        notices: [...(talk?.notices ?? []), ...issues.notices],
        sharedUntil: thread && incoming.at,
      };
    },
    thread,
  );
}

/** Founds a project for an event, once: in `thread`, or else in a new one. */
export async function founding(
  deps: RouterDeps,
  incoming: Incoming,
  bring: () => Promise<Brought>,
  thread?: Thread,
): Promise<void> {
  const { person, place } = incoming;
  const id = projectIdOf(incoming);
  if ((await deps.projects.head(id)) || (await deps.projects.isErased(id))) return;
  await checkMayStart(deps, person, place);
  const openThread = async (title: string, opening: string) => thread ?? incoming.openThread(title, opening);
  await withinLimit(deps, incoming, id, async () =>
    startProject(deps, { id, delivery: incoming, person, place, openThread }, await bring()),
  );
}

/** The thread of other people's in which the bot was mentioned. A forum post that opens with the mention is the bot's own. */
function sharedThread({ platform }: RouterDeps, { id, input, place }: Incoming): Thread | undefined {
  const isMention = input.kind === "text" && input.opensWith === "bot";
  return platform.discussion && isMention && place.thread && place.thread !== id
    ? { ...place, thread: place.thread }
    : undefined;
}

function listedFor({ repositories }: RouterDeps, incoming: Incoming, options: Options): Repository | undefined {
  const name = repositoryMeant(repositories, incoming, options);
  const unasked = options.repo === undefined && repositories.find((each) => each.name === name);
  if (unasked && !isOpenTo(unasked, incoming.person))
    throw new Refusal(
      "This channel's repository is not listed for you. Ask the bot's operator, or start without it: put `repo:none` first.",
    );
  return name === undefined ? undefined : findRepository(repositories, name, incoming.person);
}

async function clone(repository: Repository) {
  const { fetchRepository } = await import("../../transfer/remote.ts");
  const { commit, ...upload } = await fetchRepository(repository, AbortSignal.timeout(FETCH_MS));
  return { upload, repository: { name: repository.name, commit } };
}

/** Founds the project `id`, unless its creator has as many in this server or workspace as one person may. */
async function withinLimit<T>(
  { projects, projectsPerPerson }: Pick<RouterDeps, "projects" | "projectsPerPerson">,
  { place, person }: Incoming,
  id: string,
  found: () => Promise<T>,
): Promise<T> {
  if (isOperator(place)) return found();
  const creator = [place.platform, place.workspace, person.id].join(":");
  const ahead = [...arriving].flatMap(([other, whose]) => (whose === creator ? other : []));
  arriving.set(id, creator);
  try {
    const listed = new Set([...ahead, ...(await projects.createdBy(place, person.id))]);
    // An entry of the index may lead nowhere, which is worth a look only at the limit.
    const isReal = async (other: string) => arriving.has(other) || projects.exists(other);
    const taken =
      listed.size < projectsPerPerson ? [] : await Promise.all([...listed].filter((other) => other !== id).map(isReal));
    if (taken.filter(Boolean).length >= projectsPerPerson) {
      throw new Refusal(
        `One person may have ${count(projectsPerPerson, "project")} here, and you have reached that. \`/resume\` lists yours, and \`!delete\` in the thread of one frees its place. The operator sets the number with \`THREADSMITH_PROJECTS_PER_PERSON\`.`,
      );
    }
    return await found();
  } finally {
    arriving.delete(id);
  }
}
