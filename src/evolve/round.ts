import { FileTree } from "../files/file-tree.ts";
import type { TextFiles } from "../files/files.ts";
import { coderInstructions } from "../personas/coder.ts";
import type { EditForm } from "../personas/edit-form.ts";
import { proposeBrief } from "../personas/planner.ts";
import { type Brief, fitPrompt } from "../personas/prompt.ts";
import { readProposal } from "../personas/read-plan.ts";
import type { Evolve } from "../project/head.ts";
import { BadReply, type StepContext } from "../steps/context.ts";
import { withConventions } from "../steps/conventions.ts";
import { speak } from "../steps/speak.ts";
import { type Changes, type Writer, writeFiles } from "../steps/write-files.ts";
import { lines, paragraphs } from "../text/markdown.ts";
import { type LockList, writable } from "./locks.ts";

export type Studio = Writer & Pick<StepContext, "notice">;

/** All that a round starts from. */
export interface Task extends Pick<Evolve, "goal" | "past"> {
  files: TextFiles;
  locks: LockList;
}

export interface Attempt {
  title: string;
  steps: string;
  changes: Changes;
  /** Paths that the Coder tried to write and may not. */
  forbidden: string[];
  /** Why the Coder's reply was of no use. */
  refusal?: string;
}

const ON_TESTS =
  "This task is on an existing repository, and has one exception to the above: you may add tests for what you " +
  "change, in new files, in the manner of the existing ones. They are run, and must pass.";

function coderBrief({ files, goal, past, locks }: Task, proposal: string, form: EditForm): Brief {
  const isWritable = writable(locks);
  const last = past.at(-1);
  return {
    system: paragraphs(coderInstructions(form), ON_TESTS),
    sections: [
      { title: "The goal", text: goal },
      { title: "Locked files, which you cannot change", files: only(files, (path) => !isWritable(path)) },
      { title: "The current files", files: only(files, isWritable) },
      { title: "Protected paths, where you cannot write", text: locks.globs.join("\n") },
      { title: "The last round", text: last && !last.kept && `${last.title}: ${last.outcome}` },
    ],
    task: `Make this improvement, and keep every test passing: ${proposal}`,
    focus: { text: proposal },
  };
}

function only(files: TextFiles, isWanted: (path: string) => boolean): TextFiles {
  return new Map([...files].filter(([path]) => isWanted(path)));
}

/** Proposes one improvement and writes it. Under `--restart`, this runs in the sandbox. */
export async function writeRound(studio: Studio, task: Task): Promise<Attempt> {
  const tree = new FileTree().with([...task.files].filter(([path]) => path.endsWith(".md")));
  const brief = proposeBrief(undefined, task.files, task);
  const prompt = await fitPrompt(withConventions(brief, tree), studio.promptTokens);
  const { title, steps } = readProposal(await speak(studio, "planner", prompt));

  const mayWrite = writable(task.locks);
  const open = only(task.files, mayWrite);
  try {
    const { changes = new Map(), forbidden } = await writeFiles(studio, {
      persona: "coder",
      brief: (form) => withConventions(coderBrief(task, lines(title, steps), form), tree),
      files: task.files,
      options: open.size === 1 ? { defaultPath: [...open.keys()][0] } : {},
      needsFiles: true,
      refusal: (path) => (mayWrite(path) ? undefined : "locked"),
    });
    return { title, steps, changes, forbidden: forbidden.map(({ path }) => path) };
  } catch (error) {
    if (!(error instanceof BadReply)) throw error;
    return { title, steps, changes: new Map(), forbidden: [], refusal: error.message };
  }
}
