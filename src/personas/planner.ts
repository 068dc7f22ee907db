import type { TextFiles } from "../files/files.ts";
import { currentEvidence, currentReview, type Head } from "../project/head.ts";
import { listNotes } from "../project/notes.ts";
import type { Note } from "../project/schema.ts";
import { isBaseline } from "../project/standing.ts";
import { lines, paragraphs } from "../text/markdown.ts";
import { instructions } from "./instructions.ts";
import type { Brief } from "./prompt.ts";
import { focusOn, fromManager, groundwork, testReport } from "./sections.ts";

/** Said only where it applies, since small models write any section that they are told of. */
const SET_ASIDE =
  "If any of these has nothing to do with the request, list its exact id under a last heading, `## Set aside`.";
const TO_CHANGE =
  "The existing tests are locked, with their helpers and data. If the request makes any of them wrong, as a rename or a new behaviour does, list the paths of those files, one a line, under a heading `## Tests to change`. List a source or page whose doctests or inline tests must change as well. They are then edited. Otherwise leave that heading out: the Tester adds new tests in any case.";

const LINKS =
  "You cannot open links. If the plan depends on what is behind one, such as an API's docs, say so in its first lines, ask the manager to paste a sample response, and list what you guessed under Assumptions.";

export function planBrief(head: Head, extra: string | undefined, files: TextFiles, said: string | undefined): Brief {
  const failing = isBaseline(head) ? (currentEvidence(head)?.failed ?? []) : [];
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
      { title: "Links", text: /https?:\/\//.test(head.plan ? (said ?? "") : head.request) && LINKS },
      ...fromManager(head, said),
    ],
    task: head.plan
      ? "Now revise the plan, or answer the manager."
      : "Now write the plan for this request: a title, the numbered requirements, the interface and your assumptions. Write no code.",
    focus: focusOn(head, head.request, said),
  };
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

export function rethinkBrief(head: Head, why: string): Brief {
  return {
    system: instructions("planner-rethink"),
    sections: [
      ...groundwork(head),
      { title: "The approach that failed", text: head.approach },
      { title: "What went wrong", text: paragraphs(`${why}.`, currentReview(head)?.summary) },
      { title: "What the Coder was last told", text: head.loop?.setback },
      testReport(head),
    ],
    task: "Now say in a few lines what went wrong, and describe a different approach. Write no code.",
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
