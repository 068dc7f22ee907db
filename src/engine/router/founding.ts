import { createHash } from "node:crypto";
import { type Incoming, isOperator, type Thread } from "../../chat/platform.ts";
import { Refusal } from "../../errors.ts";
import { count } from "../../text/markdown.ts";
import { type Brought, startProject } from "../entry.ts";
import { checkMayStart } from "./access.ts";
import type { RouterDeps } from "./deps.ts";

/** The ids of projects that are being founded, and whose they are. */
const arriving = new Map<string, string>();

/** Derived from the event, so that a second copy of it founds nothing. */
export function projectIdOf({ id, place }: Pick<Incoming, "id" | "place">): string {
  return createHash("sha256")
    .update([place.platform, place.workspace, place.channel, id].join("\n"))
    .digest("hex")
    .slice(0, 14);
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
