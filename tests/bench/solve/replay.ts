// A scripted model that answers each arm with a task's known solution, or with a wrong one, in the form that it expects.
import { createTwoFilesPatch, structuredPatch } from "diff";
import type { FileTree } from "../../../src/files/file-tree.ts";
import { findEntry, holdsTests } from "../../../src/verify/conventions.ts";
import { languageOf } from "../../../src/verify/languages.ts";
import { type Asked, type Reply, startModelServer } from "../../support/model-server.ts";
import { APPROVAL, bash } from "../../support/team.ts";
import type { ArmName } from "./arms.ts";
import { startOf, type Task } from "./task.ts";

export const REPLAYS = ["right", "wrong"] as const;

/** `before` is undefined for a new file. */
type Edit = { path: string; before?: string; after: string };

function editsBetween(from: FileTree, to: FileTree): Edit[] {
  const texts = to.changedSince(from).filter((path) => to.text(path) !== undefined);
  return texts.map((path) => ({ path, before: from.text(path), after: to.text(path) }));
}

/** It adds a comment where the right one changes code. */
function wrongEdit(right: Edit[]): Edit {
  const { path, before = "" } = right.find((edit) => languageOf(edit.path)) ?? right[0];
  return { path, before, after: `${before}\n${path.endsWith(".py") ? "#" : "//"} Nothing is mended.\n` };
}

const fenced = (path: string, text: string) => `${path}\n\`\`\`\n${text}${text.endsWith("\n") ? "" : "\n"}\`\`\`\n`;
const whole = ({ path, after }: Edit) => fenced(path, after);

/** Search and replace, with as much context as makes each search unique. */
function blocks(edit: Edit, context = 3): string {
  const { path, before = "", after } = edit;
  const side = (lines: string[], mark: string) =>
    lines.flatMap((line) => (line[0] === " " || line[0] === mark ? `${line.slice(1)}\n` : [])).join("");
  const { hunks } = structuredPatch(path, path, before, after, "", "", { context });
  const pairs = hunks.map(({ lines }) => [side(lines, "-"), side(lines, "+")]);
  if (pairs.some(([old]) => old && before.indexOf(old) !== before.lastIndexOf(old))) return blocks(edit, 2 * context);
  return pairs.map(([old, now]) => fenced(path, `<<<<<<< SEARCH\n${old}=======\n${now}>>>>>>> REPLACE`)).join("\n");
}

function patchCommand(edits: Edit[]): string {
  const patches = edits.map(({ path, before, after }) =>
    createTwoFilesPatch(before === undefined ? "/dev/null" : `a/${path}`, `b/${path}`, before ?? "", after),
  );
  return `git apply <<'END_OF_PATCH'\n${patches.join("")}END_OF_PATCH`;
}

/** Where no failing test is given, the Tester sends the hidden ones. */
function team(task: Task, edits: Edit[], { system, user }: Asked): Reply {
  const start = startOf(task);
  const tests = editsBetween(start, start.with(task.hiddenTests)).filter(
    ({ path }) => task.repository || holdsTests(path),
  );
  const shown = (all: Edit[]) =>
    all.map((edit) => (task.repository && edit.before ? blocks(edit) : whole(edit))).join("\n");
  const toChange = task.repository
    ? tests.filter(({ before }) => before !== undefined).map(({ path }) => `- ${path}`)
    : [];
  const plan = [
    "# Replay\nDoes what was asked.\n\n## Requirements\n1. It does what the request says.",
    `## Interface\n- Entry point: \`${task.entry ?? findEntry(start.paths)}\``,
    ...(toChange.length > 0 ? [`## Tests to change\n${toChange.join("\n")}`] : []),
  ];
  const persona = /Planner|Tester|Coder|Reviewer/.exec(system)?.[0];
  if (persona === "Planner") return plan.join("\n\n");
  if (persona === "Reviewer") return APPROVAL({ user });
  return shown(persona === "Tester" ? tests : edits);
}

export function startReplay(task: Task, arm: ArmName, which: (typeof REPLAYS)[number], editFormat: string) {
  const right = editsBetween(task.files, task.files.with(task.reference));
  const edits = which === "right" ? right : [wrongEdit(right)];
  return startModelServer((asked) => {
    if (arm === "bare")
      return edits
        .filter(({ path }) => path === task.entry)
        .map(whole)
        .join("");
    if (arm === "aider") return edits.map((edit) => (editFormat === "whole" ? whole(edit) : blocks(edit))).join("\n");
    if (arm !== "mini-swe-agent") return team(task, edits, asked);
    return bash(asked.results.length === 0 ? patchCommand(edits) : "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT");
  });
}
