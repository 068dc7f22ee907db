import { Refusal } from "../errors.ts";
import type { Outcome } from "../project/outcome.ts";
import { code } from "../text/markdown.ts";
import type { StepContext } from "./context.ts";

/** Pushes a branch to the repository that the project came from. Without one, the versions become a patch. */
export async function publish({ head, archive, repositories, contents, signal }: StepContext): Promise<Outcome> {
  if (!head.repository || head.repository.local) {
    const { formatPatch } = await import("../transfer/history.ts");
    const file = await contents.handOut(`${head.name}.patch`, await formatPatch(await archive()));
    const text = `This project has no repository to push to, so here is a patch with a commit per version. Apply it with ${code(`git am "${file.path}"`)}.`;
    return { kind: "shown", text, files: [file] };
  }
  const repository = repositories.find(({ name }) => name === head.repository?.name);
  if (!repository)
    throw new Refusal("The operator no longer lists this project's repository. `!files git` has the history.");
  const branch = `threadsmith/${head.name.replace(/[^\p{L}\p{N}_]+/gu, "-")}-${head.id.slice(0, 6)}`;
  const remote = await import("../transfer/remote.ts");
  const { link } = await remote.publish(
    await archive(),
    { repository, commit: head.repository.commit, branch },
    signal,
  );
  return { kind: "shown", text: `Pushed the branch ${code(branch)}: ${link}`, files: [] };
}
