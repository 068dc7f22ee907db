import type { Incoming } from "../../chat/platform.ts";
import { Refusal } from "../../errors.ts";
import type { Head } from "../../project/head.ts";
import { upTo } from "../../project/rules/fork.ts";
import { requireSinceSync } from "../../project/rules/turn.ts";
import { code } from "../../text/markdown.ts";
import { joinUploads } from "../../transfer/intake.ts";
import { heavyWork } from "../heavy-work.ts";
import { checkMayAct, wouldExpose } from "./access.ts";
import type { RouterDeps } from "./deps.ts";
import { founding, projectIdOf } from "./founding.ts";

/** A new project in a new thread, from a version of this one, which is only read. */
export async function fork(
  deps: RouterDeps,
  incoming: Incoming,
  options: { version?: string },
  head: Head | undefined,
): Promise<void> {
  if (!head) return;
  checkMayAct(deps, head, incoming, "fork");
  if (wouldExpose(head, incoming.place)) throw new Refusal("That project is private. Use `!fork` in its own thread.");
  const latest = head.version?.number ?? 0;
  const number = Number(options.version ?? latest);
  if (options.version && (number < 1 || number > latest))
    throw new Refusal(
      latest === 0
        ? "There is no version yet. `!fork` alone takes the plan."
        : `There is no such version. The latest is ${latest}.`,
    );
  requireSinceSync(head, number);
  const work = { id: `fork:${projectIdOf(incoming)}`, person: incoming.person.id, name: "That `fork`" };
  await heavyWork(deps, work, () =>
    founding(deps, incoming, async () => ({
      request: head.request,
      stem: `${head.name.slice(0, 50)}-fork`,
      recipe: head.recipe,
      upload: joinUploads([]),
      // It has a branch of its own, to which nobody has pushed.
      repository: head.repository && { ...head.repository, seen: undefined },
      fork: upTo(head, await deps.projects.contents(head.id).history(head.history), number),
    })),
  );
  const forked = await deps.projects.head(projectIdOf(incoming));
  if (forked) await incoming.answer({ text: `The fork is ${code(forked.name)}.`, link: forked.thread });
}
