import { createHash } from "node:crypto";
import type { Incoming, Place } from "../../chat/platform.ts";
import { Refusal } from "../../errors.ts";
import { checkName, nameFromRequest } from "../../files/names.ts";
import { found } from "../../project/rules/decide.ts";
import { maskKeys, maskSecrets } from "../../secrets/mask.ts";
import { code, shorten } from "../../text/markdown.ts";
import { joinUploads, type Upload } from "../../transfer/intake.ts";
import { Mutex } from "../mutex.ts";
import type { Projects } from "../store/projects.ts";
import { checkMayStart } from "./access.ts";
import { checkRoom, download, storeFiles } from "./attachments.ts";
import type { RouterDeps } from "./deps.ts";
import { withPlace } from "./project-limit.ts";
import { screen } from "./screen.ts";

export interface Opening {
  request?: string;
  name?: string;
  recipe?: string;
  repo?: string;
  /** Files beside the event's attachments. */
  upload?: Upload;
  /** The test command, and one that runs in the sandbox before it. */
  test?: string;
  setup?: string;
  /** Approve the plan unseen, and iterate. */
  auto?: boolean;
}

const FETCH_MS = 360_000;
const naming = new Mutex();

/** Derived from the event, so that a second copy of it founds nothing. */
export function projectIdOf({ id, place }: Pick<Incoming, "id" | "place">): string {
  return createHash("sha256")
    .update([place.platform, place.workspace, place.channel, id].join("\n"))
    .digest("hex")
    .slice(0, 14);
}

/** `newproject`. Everything that can be refused is checked before a thread is opened. False for a repeated event. */
export async function foundProject(office: RouterDeps, incoming: Incoming, opening: Opening): Promise<boolean> {
  const { projects } = office.core;
  const id = projectIdOf(incoming);
  if ((await projects.head(id)) || (await projects.isErased(id))) return false;
  await checkMayStart(office, incoming.person, incoming.place);
  await withPlace(office, incoming, id, () => establish(office, incoming, opening, id));
  return true;
}

async function establish(office: RouterDeps, incoming: Incoming, opening: Opening, id: string): Promise<void> {
  const { projects, secrets } = office.core;
  const { person, place } = incoming;
  const wantedName = opening.name === undefined ? undefined : checkName(maskKeys(opening.name, secrets));
  const recipe = await office.recipe(opening.recipe?.toLowerCase() ?? "program");

  const sent = await download(opening.request?.trim() ?? "", incoming.attachments);
  if (!sent.text) throw new Refusal("Say what to build, as in `/newproject Make an analog clock`.");
  const cloned = opening.repo === undefined ? undefined : await clone(office, opening.repo, incoming);
  const uploads = [cloned?.upload, opening.upload, sent.upload].filter((upload) => upload !== undefined);
  const screened = await screen(sent.text, joinUploads(uploads), secrets);
  const { text: request, notices } = screened;
  await checkRoom(projects.contents(id), [], screened);
  const [testCommand, setupCommand] = [opening.test, opening.setup].map(
    (command) => maskSecrets(command?.trim() ?? "", secrets) || undefined,
  );

  const stem = wantedName ?? nameFromRequest(request);
  await naming.run(`${place.workspace}:${person.id}:${stem.toLowerCase()}`, async () => {
    const name = await freeName(projects, place, person.id, stem);
    if (wantedName && name !== wantedName) {
      throw new Refusal(
        `You already have a project named ${code(wantedName)}. Return to it with \`/resume ${wantedName}\`, or pick another name.`,
      );
    }
    const thread = await incoming.openThread(name, shorten(request, 1_500));
    const refs = await storeFiles(projects.contents(id), screened).catch(async (error) => {
      await projects.abandon(id).catch(() => undefined);
      throw error;
    });
    const creator = { id: person.id, name: person.name };
    const founding = { id, name, request, recipe: recipe.name, thread, creator, repository: cloned?.repository };
    const start = { files: refs, notices, testCommand, setupCommand, auto: opening.auto };
    await office.front.open({ id, thread }, incoming, (circumstances) => found(founding, start, circumstances));
  });
}

/** The name itself, or with the first number that makes it free. */
export async function freeName(projects: Projects, place: Place, creator: string, stem: string): Promise<string> {
  for (let number = 1; ; number++) {
    const name = number === 1 ? stem : `${stem}-${number}`;
    if (!(await projects.isNameTaken(place, creator, name))) return name;
  }
}

async function clone({ repositories }: RouterDeps, name: string, { person }: Incoming) {
  const [{ findRepository }, { fetchRepository }] = await Promise.all([
    import("../../transfer/repositories.ts"),
    import("../../transfer/remote.ts"),
  ]);
  const repository = findRepository(repositories, name, person);
  const { commit, ...upload } = await fetchRepository(repository, AbortSignal.timeout(FETCH_MS));
  return { upload, repository: { name: repository.name, commit } };
}
