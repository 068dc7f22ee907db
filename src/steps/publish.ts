import type { Outcome } from "../project/outcome.ts";
import { isFromRepository } from "../project/standing.ts";
import { code, count, lines } from "../text/markdown.ts";
import { creditLine, ifBehind, keep, requireResolved, targetOf } from "./branch.ts";
import type { StepContext } from "./context.ts";

/** Pushes a branch to the repository that the project came from. Without one, the versions become a patch. */
export function publish(context: StepContext): Promise<Outcome> {
  return isFromRepository(context.head) ? asBranch(context).catch(ifBehind) : asPatch(context);
}

async function asPatch({ head, archive, contents }: StepContext): Promise<Outcome> {
  const { formatPatch } = await import("../transfer/history.ts");
  const file = await contents.handOut(`${head.name}.patch`, await formatPatch(await archive()));
  const text = `This project has no repository to push to, so here is a patch with a commit per version. Apply it with ${code(`git am "${file.path}"`)}.`;
  return { kind: "shown", text, files: [file] };
}

async function asBranch(context: StepContext): Promise<Outcome> {
  const { head, archive, signal } = context;
  await requireResolved(context);
  const target = await targetOf(context);
  const { pushVersions } = await import("../transfer/push.ts");
  const { versions, ...rest } = await archive();
  const sinceBase = versions.filter(({ number }) => number >= (head.repository?.version ?? 1));
  const { link, commits, seen } = await pushVersions(
    { ...rest, versions: sinceBase },
    target,
    creditLine(head),
    signal,
  );
  const text = lines(
    commits > 0
      ? `Pushed ${count(commits, "commit")} to the branch ${code(target.branch)}: ${link}`
      : `The branch ${code(target.branch)} has every version already: ${link}`,
    !head.pull && "_`!pr` makes it one commit, and opens a pull request._",
  );
  return { kind: "pushed", text, files: [], seen: await keep(context, seen, head.pull?.number) };
}
