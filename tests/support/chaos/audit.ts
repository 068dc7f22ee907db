import type { Projects } from "../../../src/engine/store/projects.ts";
import { isDraft } from "../community.ts";
import { EXPECTED, expectedFiles, type Story, SURRENDER } from "./manager.ts";

const over = (found: number, expected: number) => Math.max(0, found - expected);

/** Compares one project's thread and store with what its manager typed. */
export async function audit({ stage, name, thread = "", typed, probes, retries }: Story, projects: Projects) {
  const [head] = await projects.heads((await projects.all()).filter((listing) => listing.name === name));
  // A request that was taken twice would be refused for its name.
  const refusals = stage.answers().filter(({ text }) => text.includes(`\`${name}\``)).length;
  const mentionsLost = thread ? 0 : 1;
  const { plans, versions } = await projects.contents(head?.id ?? "").history(head?.history);
  const shown = stage.shown(thread);
  const finished = shown.filter((message) => !isDraft(message));
  const files = finished.flatMap((message) => message.files);
  // Two steps that were given up are told of in the same words.
  const looks = finished
    .filter(({ text }) => !text.includes(SURRENDER))
    .map(({ from, text, files }) => JSON.stringify([from, text, files.map((it) => it.name)]));
  const unanswered = probes.filter((number) => !finished.some(({ text }) => text.includes(`no note ${number}`)));
  const consumed = head?.consumed ?? 0;
  const notes = head?.counts.notes ?? 0;
  return {
    projects: 1,
    events: typed + 1,
    mentionsLost,
    eventsLost: mentionsLost + Math.max(over(typed, consumed), unanswered.length + over(EXPECTED.notes, notes)),
    stepsDoubled:
      refusals +
      over(consumed, typed) +
      over(notes, EXPECTED.notes) +
      over(plans.length, EXPECTED.plans) +
      over(versions.length, EXPECTED.versions),
    filesMissing: Object.entries(expectedFiles(name)).filter(
      ([file, text]) => !files.some((it) => it.name === file && Buffer.from(it.bytes).includes(text)),
    ).length,
    messages: finished.length,
    shownTwice: looks.length - new Set(looks).size,
    draftsLeftBehind: shown.length - finished.length,
    stepsGivenUp: retries,
  };
}
