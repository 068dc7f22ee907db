import { baseName, trueName } from "../../files/names.ts";
import { isTable } from "../../recipes/tables.ts";
import { code, count, some } from "../../text/markdown.ts";
import { findEntry, holdsTests, isTestFile } from "../../verify/conventions.ts";
import type { Head } from "../head.ts";
import { belongsWithTests } from "../locks/locks.ts";
import type { FileRef } from "../schema.ts";
import { fileOf } from "../test-ids.ts";
import { changedFiles, deliveredFiles, overlay, pathsOf } from "../tree.ts";
import type { Change } from "./change.ts";

const NAMED_FILES = 5;
/** Chats give every pasted picture this name. */
const PASTED = /^image(-\d+)?\.\w+$/;

/** Sorts a manager's files into locked tests, a new version, and inputs, and has whatever changed tested anew. */
export function acceptUpload(change: Change, all: FileRef[]): void {
  const { head } = change;
  const known = deliveredFiles(head);
  const uploaded = withoutPictures(change, all, known);
  const files = changedFiles(known, overlay(known.length > 0 ? placed(uploaded, known) : uploaded));
  if (uploaded.length > 0 && files.length === 0) change.say("The project already has those files as they are.");
  const { tests, source, inputs } = sort(head, files);

  if (inputs.length > 0) {
    head.inputs = overlay(head.inputs, inputs);
    change.say(`Added ${some(pathsOf(inputs))} to the project.`);
  }
  if (tests.length > 0) change.say(lockedMessage(pathsOf(tests)));
  // New data can change what the tests find, as new tests can.
  if (tests.length + inputs.length > 0) {
    const isCorrected = (id: string) => !head.tests.asideBecause?.[id] && tests.some(({ path }) => id.startsWith(path));
    const setAside = head.tests.setAside.filter((id) => !isCorrected(id));
    const { found } = head.tests;
    const failing = [...new Set([...(found?.failing ?? []), ...pathsOf(tests)])];
    const replaced = new Set(pathsOf(files));
    const kept = (ids: string[] = []) => ids.filter((id) => !replaced.has(fileOf(id)));
    change.changeTests({
      files: overlay(head.tests.files, tests),
      setAside,
      found: found && { ...found, failing, passed: kept(found.passed), failed: kept(found.failed), ms: undefined },
    });
  }
  if (source.length > 0) {
    const summary = `Upload of ${source.length === 1 ? source[0]?.path : count(source.length, "file")}`;
    const version = change.addVersion(
      head.plan && head.version ? "upload" : "original",
      summary,
      overlay(head.version?.files ?? [], source),
    );
    const { repository } = head;
    const origin =
      repository && version.number === 1
        ? `${code(repository.name)} at ${code(repository.commit.slice(0, 10))}`
        : "your upload";
    const holding = source.length > NAMED_FILES ? count(source.length, "file") : some(pathsOf(source));
    change.say(`**Version ${version.number}** is ${origin}: ${holding}.`);
  }

  const needsPreparing = head.recipe !== "program" && (inputs.length > 0 || head.brief === undefined);
  if (needsPreparing || files.some((file) => isTable(file.path))) change.agenda.push({ kind: "prepare" });
  if (files.length > 0 && head.version) change.agenda.push({ kind: "test" });
  change.offering ||= all.length > 0;
}

/** A picture that came by itself is for the team to look at, unless it replaces one of the project's. */
function withoutPictures(change: Change, uploaded: FileRef[], known: FileRef[]): FileRef[] {
  const { head } = change;
  const loose = head.recipe === "program" ? uploaded.filter(({ isPicture }) => isPicture) : [];
  if (loose.length === 0) return uploaded;
  const paths = new Set(pathsOf(known));
  const replaces = ({ path }: FileRef) => !PASTED.test(path) && paths.has(placeOf(path, paths));
  const pictures = loose.filter((file) => !replaces(file));
  for (const picture of pictures) {
    const isTaken = (path: string) =>
      paths.has(path) || head.pictures.some((each) => each.path === path && PASTED.test(path));
    let { path } = picture;
    for (let number = 2; isTaken(path); number++) path = picture.path.replace(/\.\w+$/, `-${number}$&`);
    head.pictures = [...head.pictures.filter((each) => each.path !== path), { ...picture, path }];
  }
  if (pictures.length > 0) {
    head.hasNewPictures = true;
    const names = some(pathsOf(head.pictures.slice(-pictures.length)));
    change.say(`The team will look at ${names}. A picture is delivered only if the program uses it.`);
  }
  return uploaded.filter((file) => !pictures.includes(file));
}

function lockedMessage(paths: string[]): string {
  const [tests, others] = [paths.filter(holdsTests), paths.filter((path) => !holdsTests(path))];
  const what = paths.some(isTestFile) ? "your tests" : "part of how your tests run";
  return `Locked as ${what}: ${some([...tests, ...others])}. The Coder cannot change ${paths.length > 1 ? "them" : "it"}.`;
}

/** A chat carries no modes, so a file that it brings back stays executable. */
function placed(uploaded: FileRef[], known: FileRef[]): FileRef[] {
  const paths = new Set(pathsOf(known));
  const executables = new Set(pathsOf(known.filter(({ mode }) => mode === "executable")));
  return uploaded.map((file) => {
    const path = placeOf(file.path, paths);
    return { ...file, path, ...(!file.mode && executables.has(path) && { mode: "executable" }) };
  });
}

/** Chats drop folders and versions add a suffix: `clock_v3.py` is the project's `lib/clock.py`, if it has but one. */
function placeOf(path: string, paths: Set<string>): string {
  if (path.includes("/") || paths.has(path)) return path;
  if (paths.has(trueName(path))) return trueName(path);
  const [match, another] = [...paths].filter((candidate) => [path, trueName(path)].includes(baseName(candidate)));
  return match && !another ? match : path;
}

function sort(head: Head, files: FileRef[]): Record<"tests" | "source" | "inputs", FileRef[]> {
  const withTests = belongsWithTests(pathsOf(overlay(head.version?.files ?? [], files)), head.tests.command);
  const isTest = ({ path }: FileRef) => withTests(path);
  const inVersion = new Set(pathsOf(head.version?.files ?? []));
  const rest = files.filter((file) => !isTest(file));
  const isCode =
    (head.repository && !head.version) ||
    rest.some((file) => inVersion.has(file.path) || findEntry([file.path]) !== undefined);
  return { tests: files.filter(isTest), source: isCode ? rest : [], inputs: isCode ? [] : rest };
}
