import { randomBytes, randomUUID } from "node:crypto";
import type { CommandName } from "../chat/commands.ts";
import type { Place, Thread } from "../chat/platform.ts";
import { Refusal } from "../errors.ts";
import { checkName, nameFromRequest } from "../files/names.ts";
import type { Action } from "../project/event.ts";
import type { Head } from "../project/head.ts";
import { found, type Start } from "../project/rules/decide.ts";
import { type Forked, filesOf } from "../project/rules/fork.ts";
import type { Member } from "../project/schema.ts";
import type { Recipe } from "../recipes/recipe.ts";
import { maskKeys, maskSecrets } from "../secrets/mask.ts";
import { code, shorten } from "../text/markdown.ts";
import type { Upload } from "../transfer/intake.ts";
import type { Core } from "./core.ts";
import type { Inboxes } from "./inboxes.ts";
import { Mutex } from "./mutex.ts";
import type { Delivery } from "./store/inbox.ts";
import { checkLength, checkRoom, screen, storeFiles } from "./uploads.ts";

/** What a new project is to be. */
export interface Brought {
  request: string;
  upload: Upload;
  name?: string;
  recipe?: string;
  repository?: Head["repository"];
  /** The test command, and one that runs in the sandbox before it. */
  test?: string;
  setup?: string;
  loop?: Start["loop"];
  /** What to name it after, if not the request. */
  stem?: string;
  /** Other people's words, with secrets masked, and what the thread is told of them. */
  quoted?: string[];
  notices?: string[];
  sharedUntil?: number;
  fork?: Forked;
}

/** Who starts it, and where. */
interface Founder {
  id: string;
  delivery: Delivery;
  person: Member;
  place: Place;
  openThread(name: string, opening: string): Promise<Thread>;
}

export interface EntryDeps extends Pick<Core, "projects" | "secrets"> {
  inboxes: Inboxes;
  /** Throws a Refusal for a recipe that is not there. */
  recipe(name: string): Promise<Recipe>;
}

/** The way in for an operator who has no chat: `run`, `evolve` and the dashboard. */
export interface Entry {
  /** `notices` are what the project is told of its upload. */
  start(brought: Brought): Promise<{ id: string; notices: string[] }>;
  submit(id: string, action: Action): Promise<void>;
}

const naming = new Mutex();

export function entryFor(deps: EntryDeps, person: Member, place: Place): Entry {
  const delivery = () => ({ id: randomUUID(), at: Date.now() });
  return {
    async start(brought) {
      checkLength(brought.request, "That message");
      const id = randomBytes(7).toString("hex");
      const openThread = async (name: string) => ({ ...place, thread: place.platform === "terminal" ? name : id });
      return startProject(deps, { id, delivery: delivery(), person, place, openThread }, brought);
    },
    async submit(id, action) {
      const head = await deps.projects.head(id);
      if (head) await deps.inboxes.submit(head, delivery(), { person, action, notices: [] });
    },
  };
}

export function commandAction(name: CommandName): Action {
  return { kind: "command", name, options: {}, files: [] };
}

/** Every project starts here. All that can be refused is checked before a thread is opened. */
export async function startProject(deps: EntryDeps, founder: Founder, brought: Brought): ReturnType<Entry["start"]> {
  const { projects, secrets } = deps;
  const { id, person, place } = founder;
  const wantedName = brought.name === undefined ? undefined : checkName(maskKeys(brought.name, secrets));
  const recipe = await deps.recipe(brought.recipe?.toLowerCase() ?? "program");
  const screened = await screen(brought.request, brought.upload, secrets);
  const { quoted, sharedUntil, fork, repository, loop } = brought;
  const [request, notices] = [screened.text, [...(brought.notices ?? []), ...screened.notices]];
  await checkRoom(projects.contents(id), [], screened);
  const [testCommand, setupCommand] = [brought.test, brought.setup].map(
    (command) => maskSecrets(command?.trim() ?? "", secrets) || undefined,
  );

  const stem = wantedName ?? brought.stem ?? nameFromRequest(request);
  await naming.run(`${place.workspace}:${person.id}:${stem.toLowerCase()}`, async () => {
    const name = await projects.freeName(place, person.id, stem);
    if (wantedName && name !== wantedName) {
      throw new Refusal(
        `You already have a project named ${code(wantedName)}. Return to it with \`/resume ${wantedName}\`, or pick another name.`,
      );
    }
    const thread = await founder.openThread(name, shorten(request, 1_500));
    const store = async () => {
      if (fork) await projects.contents(id).copy(filesOf(fork), projects.contents(fork.source.id));
      return storeFiles(projects.contents(id), screened);
    };
    const files = await store().catch(async (error) => {
      await projects.abandon(id).catch(() => undefined);
      throw error;
    });
    const creator = { id: person.id, name: person.name };
    const founding = { id, name, request, recipe: recipe.name, thread, creator, repository, sharedUntil };
    const start = { files, notices, testCommand, setupCommand, loop, quoted, fork };
    await deps.inboxes.open(id, founder.delivery, (circumstances) => found(founding, start, circumstances));
  });
  return { id, notices };
}
