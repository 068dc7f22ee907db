import { code, count, lines, paragraphs, some } from "../../text/markdown.ts";
import { asideFor, withAside } from "../aside.ts";
import type { Head } from "../head.ts";
import type { Synced } from "../outcome.ts";
import type { FileRef } from "../schema.ts";
import { fileOf } from "../test-ids.ts";
import { changedFiles, fingerprint, overlay, pathsOf } from "../tree.ts";
import { isApproval, trialOf } from "../verdict.ts";
import type { Change } from "./change.ts";
import { learnBaseline } from "./testing.ts";

/** The new tip becomes a version and the baseline. The work on top of it becomes the next version. */
export function onSynced(change: Change, { upstream, teammates, merged, conflicts }: Synced): void {
  const { head } = change;
  const { repository } = head;
  if (!repository) return;
  const [wasApproved, wasTested] = [isApproval(head.verdict?.is), head.evidence !== undefined];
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
  }
  if (teammates)
    Object.assign(repository, { taken: teammates.commit, theirs: overlay(repository.theirs ?? [], teammates.files) });
  // Going back to the bare tip would undo what teammates did on the branch.
  repository.floor = repository.taken ? head.version?.number : repository.version;
  head.approvedOn &&= repository.floor;
  head.trials = head.trials.filter(({ version }) => version >= (repository.floor ?? 0));

  const locked = new Set(pathsOf(merged.tests));
  const [ofTests, ofCode] = [
    conflicts.filter((path) => locked.has(path)),
    conflicts.filter((path) => !locked.has(path)),
  ];
  if (ofTests.length > 0) change.agenda.push({ kind: "amend", cause: "conflict", about: ofTests.join(", ") });
  if (ofCode.length > 0) head.unseen.conflicts = ofCode;
  if (ofCode.length > 0 && head.phase !== "planning") change.agenda.push({ kind: "code", thenReview: wasApproved });
  else if (wasTested) change.agenda.push({ kind: "test" });
  if (ofCode.length === 0 && wasApproved && hasWork) change.agenda.push({ kind: "review", ifPassing: true });

  const { name, commit } = repository;
  change.say(
    paragraphs(
      lines(
        upstream &&
          `**Version ${repository.version}** is ${code(name)} at ${code(commit.slice(0, 10))}, ${count(upstream.commits, "commit")} further on.`,
        hasWork && upstream && `**Version ${head.version?.number}** is this project's work on top of it.`,
        hasWork && !upstream && `**Version ${head.version?.number}** is the merge.`,
        teammates &&
          `It takes in ${count(teammates.commits, "commit")} that ${some(teammates.authors)} pushed to the branch.`,
        !hasWork && head.plan && "Nothing of this project's differs from it.",
      ),
      ofCode.length > 0 && `The Coder resolves the conflicts in ${some(ofCode)}.`,
      ofTests.length > 0 && `The Tester resolves the conflicts in ${some(ofTests)}.`,
      excused.length > 0 && `Set aside, since they fail on the new tip without this work: ${some(excused)}.`,
    ),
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
  const known = new Set([...(found?.failed ?? []), ...head.tests.setAside]);
  const excused = head.plan ? evidence.failed.map(({ id }) => id).filter((id) => !known.has(id)) : [];
  head.tests = withAside(head.tests, "unrelated", [...asideFor(head.tests, "unrelated"), ...excused]);
  return excused;
}

/** A teammate may rename or delete tests, which must not read as the Coder's doing. */
function forgetResultsOf({ tests }: Head, rewritten: FileRef[]): void {
  const paths = new Set(pathsOf(rewritten));
  const kept = (ids: string[] = []) => ids.filter((id) => !paths.has(fileOf(id)));
  tests.found &&= { ...tests.found, passed: kept(tests.found.passed), failed: kept(tests.found.failed) };
}
