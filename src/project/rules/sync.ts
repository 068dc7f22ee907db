import { code, count, lines, paragraphs, some } from "../../text/markdown.ts";
import type { Conflict } from "../../transfer/merge.ts";
import { asideFor, withAside } from "../aside.ts";
import type { Head } from "../head.ts";
import type { Synced } from "../outcome.ts";
import { quote, takeQuoted } from "../quoted.ts";
import type { FileRef } from "../schema.ts";
import { isBaseline } from "../standing.ts";
import type { Step } from "../step.ts";
import { fileOf } from "../test-ids.ts";
import { changedFiles, fingerprint, overlay, pathsOf } from "../tree.ts";
import { isApproval, trialOf } from "../verdict.ts";
import type { Change } from "./change.ts";
import { learnBaseline } from "./testing.ts";

const DELETED = { theirs: "which the others have deleted", ours: "which this project had deleted" };

/** The new tip becomes a version and the baseline. The work on top of it becomes the next version. */
export function onSynced(change: Change, synced: Synced): void {
  const { upstream, teammates, merged, seen } = synced;
  const { head } = change;
  const { repository } = head;
  if (!repository) return;
  const was = { approved: isApproval(head.verdict?.is), tested: head.evidence !== undefined, coded: !isBaseline(head) };
  const excused = upstream ? moveBaseline(change, upstream) : [];
  head.inputs = merged.inputs;
  const hasWork = !upstream || !isSame(upstream.files, merged.files) || !isSame(upstream.tests, merged.tests);
  if (hasWork) {
    if (teammates) forgetResultsOf(head, changedFiles(merged.tests, head.tests.files));
    change.changeTests({ files: merged.tests });
    change.addVersion(
      "sync",
      teammates ? "Take in the branch's new commits" : "Move the work onto the new tip",
      merged.files,
    );
  } else if (was.coded && head.phase !== "planning") head.phase = "done";

  repository.seen = seen;
  if (teammates) repository.theirs = overlay(repository.theirs ?? [], teammates.files);
  takeQuoted(head, {
    quoted: teammates?.messages.map((message) =>
      quote("A teammate's commit, which is part of the work now", message, 600),
    ),
  });
  // Going back to the bare tip would undo what teammates did on the branch.
  repository.floor = repository.theirs ? head.version?.number : repository.version;
  head.approvedOn &&= repository.floor;
  head.trials = head.trials.filter(({ version }) => version >= (repository.floor ?? 0));

  const { ofCode, ofTests } = assignConflicts(head, synced);
  const isCodersTurn = ofCode.length > 0 && head.phase !== "planning";
  const steps: (Step | false)[] = [
    ofTests.length > 0 && { kind: "amend", cause: "conflict", about: ofTests.map(describe).join("; ") },
    isCodersTurn ? { kind: "code", thenReview: was.approved } : was.tested && { kind: "test" },
    !isCodersTurn && was.approved && hasWork && { kind: "review", ifPassing: true },
  ];
  change.agenda.unshift(...steps.filter((step) => step !== false));
  const resolves = (who: string, conflicts: Conflict[]) =>
    conflicts.length > 0 && `The ${who} resolves the conflicts in ${some(conflicts.map(({ path }) => path))}.`;
  change.say(
    paragraphs(
      whatCame(head, synced, hasWork),
      resolves("Coder", ofCode),
      resolves("Tester", ofTests),
      lines(
        ...synced.conflicts.map(
          ({ path, deletedBy }) =>
            deletedBy && `One side changed ${code(path)}, ${DELETED[deletedBy]}. It stays unless it is deleted again.`,
        ),
      ),
      excused.length > 0 && `Set aside, since they fail on the new tip without this work: ${some(excused)}.`,
    ),
  );
}

const describe = ({ path, deletedBy }: Conflict) => (deletedBy ? `${path}, ${DELETED[deletedBy]}` : path);

function assignConflicts(head: Head, { merged, conflicts }: Synced): Record<"ofCode" | "ofTests", Conflict[]> {
  const locked = new Set(pathsOf(merged.tests));
  const ofCode = conflicts.filter(({ path }) => !locked.has(path));
  if (ofCode.length > 0) head.unseen.conflicts = ofCode.map(describe);
  const conflicted = overlay(merged.files, merged.tests).filter((file) =>
    conflicts.some(({ path }) => path === file.path),
  );
  if (head.repository && conflicted.length > 0) head.repository.conflicted = conflicted;
  return { ofCode, ofTests: conflicts.filter(({ path }) => locked.has(path)) };
}

function whatCame({ repository, version, plan }: Head, { upstream, teammates }: Synced, hasWork: boolean): string {
  const tip = `${code(repository?.name ?? "")} at ${code(upstream?.commit.slice(0, 10) ?? "")}`;
  return lines(
    upstream && `**Version ${repository?.version}** is ${tip}, ${count(upstream.commits, "commit")} further on.`,
    hasWork && `**Version ${version?.number}** is ${upstream ? "this project's work on top of it" : "the merge"}.`,
    teammates &&
      (teammates.people.length > 0
        ? `It takes in ${count(teammates.messages.length, "commit")} that ${some(teammates.people)} pushed to the branch.`
        : "It leaves out what was taken off the branch."),
    !hasWork && plan && "Nothing of this project's differs from it.",
  );
}

const isSame = (a: FileRef[], b: FileRef[]) => fingerprint(a) === fingerprint(b);

/** Returns the tests that are set aside, having come to fail by others' doing. */
function moveBaseline(change: Change, { commit, files, tests, tested }: NonNullable<Synced["upstream"]>): string[] {
  const { head } = change;
  const { found } = head.tests;
  head.inputs = [];
  change.changeTests({ files: tests, found: undefined });
  const version = change.addVersion("original", `${head.repository?.name} at ${commit.slice(0, 10)}`, files);
  Object.assign(head.repository ?? {}, { commit, version: version.number });
  head.replaced = [];
  // Each tip is judged afresh, so a test that has been mended there counts again.
  const wasExcused = new Set(asideFor(head.tests, "upstream"));
  const stillUnrelated = asideFor(head.tests, "unrelated").filter((id) => !tested?.evidence.passed.includes(id));
  head.tests = withAside(withAside(head.tests, "upstream", []), "unrelated", stillUnrelated);
  if (!tested) return [];
  const evidence = {
    ...learnBaseline(head, tested.evidence, tested.run),
    version: version.number,
    testsRevision: head.tests.revision,
  };
  change.facts.push({ kind: "evidence", evidence, tests });
  head.trials = [trialOf(version, evidence)];
  if (head.tests.found && found)
    head.tests.found.failing = [...new Set([...found.failing, ...head.tests.found.failing])];
  const isWanted = (id: string) => found?.failed?.includes(id) && !wasExcused.has(id);
  head.tests = withAside(
    head.tests,
    "upstream",
    head.plan ? evidence.failed.map(({ id }) => id).filter((id) => !isWanted(id)) : [],
  );
  return asideFor(head.tests, "upstream");
}

/** A teammate may rename or delete tests, which must not read as the Coder's doing. */
function forgetResultsOf({ tests }: Head, rewritten: FileRef[]): void {
  const paths = new Set(pathsOf(rewritten));
  const kept = (ids: string[] = []) => ids.filter((id) => !paths.has(fileOf(id)));
  tests.found &&= { ...tests.found, passed: kept(tests.found.passed), failed: kept(tests.found.failed) };
}
