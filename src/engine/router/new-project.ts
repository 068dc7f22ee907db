import { createHash } from "node:crypto";
import { type Incoming, isOperator } from "../../chat/platform.ts";
import { Refusal } from "../../errors.ts";
import { count } from "../../text/markdown.ts";
import { joinUploads } from "../../transfer/intake.ts";
import { startProject } from "../entry.ts";
import { checkMayStart } from "./access.ts";
import { download } from "./attachments.ts";
import type { RouterDeps } from "./deps.ts";

const FETCH_MS = 360_000;
/** The ids of projects that are being founded, and whose they are. */
const arriving = new Map<string, string>();

/** Derived from the event, so that a second copy of it founds nothing. */
export function projectIdOf({ id, place }: Pick<Incoming, "id" | "place">): string {
  return createHash("sha256")
    .update([place.platform, place.workspace, place.channel, id].join("\n"))
    .digest("hex")
    .slice(0, 14);
}

export async function newProject(deps: RouterDeps, incoming: Incoming, options: Record<string, string>): Promise<void> {
  const { person, place } = incoming;
  const { name, recipe, repo, test, request = "" } = options;
  const id = projectIdOf(incoming);
  if ((await deps.projects.head(id)) || (await deps.projects.isErased(id))) return;
  await checkMayStart(deps, person, place);
  await withinLimit(deps, incoming, id, async () => {
    const sent = await download(request.trim(), incoming.attachments);
    if (!sent.text) throw new Refusal("Say what to build, as in `/newproject Make an analog clock`.");
    const cloned = repo === undefined ? undefined : await clone(deps, repo, incoming);
    const upload = joinUploads([...(cloned ? [cloned.upload] : []), sent.upload]);
    const founder = { id, delivery: incoming, person, place, openThread: incoming.openThread.bind(incoming) };
    await startProject(deps, founder, {
      request: sent.text,
      upload,
      name,
      recipe,
      test,
      repository: cloned?.repository,
    });
  });
}

async function clone({ repositories }: Pick<RouterDeps, "repositories">, name: string, { person }: Incoming) {
  const [{ findRepository }, { fetchRepository }] = await Promise.all([
    import("../../transfer/repositories.ts"),
    import("../../transfer/remote.ts"),
  ]);
  const repository = findRepository(repositories, name, person);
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
