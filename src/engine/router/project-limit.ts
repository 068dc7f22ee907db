import type { Incoming } from "../../chat/platform.ts";
import { Refusal } from "../../errors.ts";
import { count } from "../../text/markdown.ts";
import { isOperator } from "./access.ts";
import type { RouterDeps } from "./deps.ts";

/** The ids of projects that are being founded, and whose they are. */
const arriving = new Map<string, string>();

/** Founds the project `id`, unless its creator has as many in this server or workspace as one person may. */
export async function withPlace<T>(
  { core, projectsPerPerson }: RouterDeps,
  { place, person }: Incoming,
  id: string,
  found: () => Promise<T>,
): Promise<T> {
  if (isOperator(place)) return found();
  const creator = [place.platform, place.workspace, person.id].join(":");
  const ahead = [...arriving].flatMap(([other, whose]) => (whose === creator ? other : []));
  arriving.set(id, creator);
  try {
    const listed = new Set([...ahead, ...(await core.projects.createdBy(place, person.id))]);
    // An entry of the index may lead nowhere, which is worth a look only at the limit.
    const isReal = async (other: string) => arriving.has(other) || core.projects.exists(other);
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
