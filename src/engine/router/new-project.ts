import type { Incoming, Thread } from "../../chat/platform.ts";
import { Refusal } from "../../errors.ts";
import { nameFromRequest } from "../../files/names.ts";
import { issuesIn } from "../../forge/links.ts";
import type { Head } from "../../project/head.ts";
import { joinUploads } from "../../transfer/intake.ts";
import { findRepository, isOpenTo, type Repository } from "../../transfer/repositories.ts";
import type { Brought } from "../entry.ts";
import { download, unpacked } from "./attachments.ts";
import type { RouterDeps } from "./deps.ts";
import { readDiscussion } from "./discussion.ts";
import { founding } from "./founding.ts";
import { readIssues } from "./issues.ts";
import { quotesOf, withNames } from "./material.ts";

type Options = Record<string, string>;

const FETCH_MS = 360_000;
const NONE = "none";
const TELLING_WORDS = 7;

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

export function newProject(
  deps: RouterDeps,
  incoming: Incoming,
  options: Options,
  here: Head | undefined,
): Promise<void> {
  const thread = here ? undefined : sharedThread(deps, incoming);
  return founding(deps, incoming, () => bring(deps, incoming, options, thread), thread);
}

/** All that a request holds and points at. `thread` is the discussion in which it was made, if any. */
async function bring(
  deps: RouterDeps,
  incoming: Incoming,
  options: Options,
  thread: Thread | undefined,
): Promise<Brought> {
  const { name, recipe, test, request = "" } = options;
  const listed = listedFor(deps, incoming, options);
  const sent = await download(withNames(request.trim(), incoming), incoming.attachments);
  const talk = thread && (await readDiscussion(deps, incoming, { thread, after: 0, takesTables: !listed }));
  const said = [...(talk?.quoted ?? []), ...quotesOf(incoming, deps.secrets)];
  if (!sent.text && said.length === 0)
    throw new Refusal("Say what to build, as in `/newproject Make an analog clock`.");
  const issues = await readIssues(deps, listed, [sent.text, ...said]);
  const cloned = listed && (await clone(listed));
  const uploads = [cloned?.upload, talk && (await unpacked(talk.files)), sent.upload];
  // "Fix this" makes no name.
  const isTerse = sent.text.replace(/https?:\S+/g, "").split(/\s+/).length < TELLING_WORDS;
  const topic = issues.title ?? (isTerse && talk?.opening);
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
