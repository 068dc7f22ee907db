import type { Listing } from "../engine/store/keys.ts";
import type { Projects } from "../engine/store/projects.ts";
import { Refusal } from "../errors.ts";
import type { Head } from "../project/head.ts";

/** The operator's way to a project of any workspace: by its name or its id. With neither, the newest. */
export async function findListing(projects: Projects, name: string | undefined): Promise<Listing> {
  const all = await projects.all();
  const matching = all.filter((listing) => listing.id === name || listing.name.toLowerCase() === name?.toLowerCase());
  const [listing, namesake] = name === undefined ? all.slice(0, 1) : matching;
  if (namesake) {
    throw new Refusal(
      `Several projects are named ${name}. Give the id of one: ${matching.map(({ id }) => id).join(", ")}. threadsmith list shows which is which.`,
    );
  }
  if (!listing) throw notFound(name);
  return listing;
}

export async function findProject(projects: Projects, name: string | undefined): Promise<Head> {
  const head = await projects.head((await findListing(projects, name)).id);
  if (!head) throw notFound(name);
  return head;
}

function notFound(name: string | undefined): Refusal {
  return new Refusal(
    name === undefined ? "There is no project yet." : `There is no project named ${name}. threadsmith list shows them.`,
  );
}
