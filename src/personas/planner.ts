import { Texts } from "../context/texts.ts";
import type { TextFiles } from "../files/files.ts";
import { currentEvidence, currentReview, type Head } from "../project/head.ts";
import { listNotes } from "../project/notes.ts";
import { quote } from "../project/quoted.ts";
import type { Note } from "../project/schema.ts";
import { isBaseline } from "../project/standing.ts";
import { block, lines, paragraphs } from "../text/markdown.ts";
import { instructions } from "./instructions.ts";
import type { Brief } from "./prompt.ts";
import { focusOn, fromManager, groundwork, testReport } from "./sections.ts";

/** Said only where it applies, since small models write any section that they are told of. */
const SET_ASIDE =
  "If any of these has nothing to do with the request, list its exact id under a last heading, `## Set aside`.";
const TO_CHANGE =
  "The existing tests are locked, with their helpers and data. If the request makes any of them wrong, as a rename or a new behaviour does, list the paths of those files, one a line, under a heading `## Tests to change`. List a source or page whose doctests or inline tests must change as well. They are then edited. Otherwise leave that heading out: the Tester adds new tests in any case.";

const NUMBERED_BYTES = 24_000;

const LINKS =
  "You cannot open links. If the plan depends on what is behind one, such as an API's docs, say so in its first lines, ask the manager to paste a sample response, and list what you guessed under Assumptions.";

export function planBrief(head: Head, extra: string | undefined, files: TextFiles, said: string | undefined): Brief {
  const { failed = [], passed = [] } = (isBaseline(head) && currentEvidence(head)) || {};
  // The only test there is cannot be set aside.
  const failing = failed.length + passed.length > 1 ? failed : [];
  return {
    system: paragraphs(instructions("planner", { form: instructions("form-plan") }), extra),
    sections: [
      ...groundwork(head),
      { title: "The project's files", files },
      testReport(head),
      {
        title: "Tests that fail already",
        text: failing.length > 0 && lines(SET_ASIDE, ...failing.map(({ id }) => id)),
      },
      {
        title: "Changing existing tests",
        text: head.tests.found && head.trials.some(({ passed }) => passed.length > 0) && TO_CHANGE,
      },
      { title: "Links", text: hasUnreadLink(head, head.plan ? (said ?? "") : head.request) && LINKS },
      ...fromManager(head, said),
    ],
    task: head.plan
      ? "Now revise the plan, or answer the manager."
      : "Now write the plan for this request: a title, the numbered requirements, the interface and your assumptions. Write no code.",
    focus: focusOn(head, head.request, said, ...head.quoted),
  };
}

/** An issue of the repository has been read for it. */
function hasUnreadLink({ quoted }: Head, text: string): boolean {
  return (text.match(/https?:\/\/[^\s#)>]*\w/g) ?? []).some(
    (link) => !quoted.some((passage) => passage.includes(link)),
  );
}

export function lookBrief(head: Head, files: TextFiles, said: string | undefined): Brief {
  return {
    system: instructions("planner-look"),
    sections: [
      ...groundwork(head),
      { title: "The project's files", files: numberedIfFew(files) },
      ...fromManager(head, said),
    ],
    task: `Now answer ${said ? "what the manager says" : "the manager's request"} after ANSWER:, or reply CHANGE.`,
    focus: focusOn(head, said ?? paragraphs(head.request, ...head.quoted)),
  };
}

/** A small project is shown whole and needs no tool, and a model cannot count lines. */
function numberedIfFew(files: TextFiles): TextFiles {
  const { summaries } = Texts.of(files);
  if ([...summaries.values()].reduce((sum, { size }) => sum + size, 0) > NUMBERED_BYTES) return files;
  const numbered = (text: string) =>
    text
      .trimEnd()
      .split("\n")
      .map((line, index) => `${index + 1}| ${line}\n`);
  return new Map([...files].map(([path, text]) => [path, numbered(text).join("")]));
}

export function foldBrief(head: Head, notes: Note[]): Brief {
  return {
    system: instructions("planner-fold"),
    sections: [
      { title: "The plan", text: head.plan?.text },
      { title: "The notes to fold in, oldest first", text: listNotes(notes) },
    ],
    task: "Now write the whole plan, with these notes folded in.",
  };
}

export function rethinkBrief(head: Head, why: string, brought: TextFiles): Brief {
  return {
    system: instructions("planner-rethink"),
    sections: [
      ...groundwork(head),
      { title: "The manager's files, as they were before any attempt", files: brought },
      { title: "The approach that failed", text: head.approach },
      { title: "What went wrong", text: paragraphs(`${why}.`, currentReview(head)?.summary) },
      { title: "What the Coder was last told", text: head.loop?.setback },
      testReport(head),
    ],
    task: "Now say in a few lines what went wrong, and describe a different approach. Write no code.",
    focus: focusOn(head, head.request, head.plan?.text),
  };
}

export function proposeBrief(head: Head, files: TextFiles): Brief {
  const goal = head.loop?.kind === "evolve" ? head.loop.goal : "";
  return {
    system: instructions("planner-propose", { form: instructions("form-proposal") }),
    sections: [
      ...groundwork(head),
      { title: "The goal", text: goal },
      { title: "The program", files },
      { title: "Earlier proposals", text: lines(...head.rounds.map(({ title, outcome }) => `- ${title}: ${outcome}`)) },
    ],
    task: "Now propose one improvement.",
    focus: { text: goal },
  };
}

/** `models` are the repository's latest commit messages, and `earlier` those on the branch already. */
export function commitBrief(head: Head, diff: string, models: string[], earlier: string[]): Brief {
  return {
    system: instructions("planner-commit", { form: instructions("form-commit") }),
    sections: [
      ...groundwork({ ...head, quoted: [] }),
      {
        title: "The repository's latest commits, for their style alone",
        text: paragraphs(...models.map((each) => quote("A commit", each, 400))),
      },
      {
        title: "On the branch already, so describe only what is new",
        text: paragraphs(...earlier.map((each) => quote("A commit", each, 400))),
      },
      { title: "The change to commit", text: block(diff, "diff") },
    ],
    task: "Now write the commit message.",
  };
}
