import { deflateSync } from "node:zlib";
import { createTwoFilesPatch, OMIT_HEADERS } from "diff";
import { Refusal } from "../errors.ts";
import { toText } from "../files/files.ts";
import type { Archive } from "./archive.ts";
import {
  AUTHOR,
  blobId,
  changesOf,
  commitBody,
  commitSubject,
  type FileChange,
  gitMode,
  isOriginal,
  type VersionChanges,
} from "./changes.ts";
import { sameBytes } from "./intake.ts";

const NOTHING = new Uint8Array();
const NO_BLOB = "0".repeat(40);
// Comparing takes time in the square of this, so a larger rewrite is sent whole.
const MAX_EDITED_LINES = 2_000;
const BASE85 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const LINE_LENGTHS = BASE85.slice(10, 62);

/** A mailbox for `git am`, to apply on the original files if there were any, and else on an empty repository. */
export function formatPatch(archive: Archive): string {
  const steps = changesOf(archive).filter(({ version, changes }) => !isOriginal(version) && changes.length > 0);
  if (steps.length === 0) throw new Refusal(`${archive.name} has no changes yet. Let the Coder write a version first.`);
  return steps.map((step, index) => mail(step, `[PATCH ${index + 1}/${steps.length}]`)).join("\n");
}

function mail({ version, changes }: VersionChanges, tag: string): string {
  return [
    `From ${NO_BLOB} Mon Sep 17 00:00:00 2001`,
    `From: ${AUTHOR.name} <${AUTHOR.email}>`,
    `Date: ${new Date(version.at).toUTCString()}`,
    `Subject: ${tag} ${headerText(commitSubject(version))}`,
    "Content-Type: text/plain; charset=UTF-8",
    "",
    commitBody(version),
    "---",
    changes.map(fileDiff).join(""),
  ].join("\n");
}

function headerText(text: string): string {
  return /[^ -~]|=\?/.test(text) ? `=?UTF-8?B?${Buffer.from(text).toString("base64")}?=` : text;
}

function fileDiff(change: FileChange): string {
  const { path, before, after, modeBefore, mode } = change;
  // To git, a link and a file are different things, and one cannot be edited into the other.
  if (before && after && (modeBefore === "link") !== (mode === "link")) {
    return fileDiff({ ...change, after: undefined }) + fileDiff({ ...change, before: undefined });
  }
  const [oldName, newName] = [quoted(`a/${path}`), quoted(`b/${path}`)];
  const [oldMode, newMode] = [gitMode(modeBefore), gitMode(mode)];
  const opening =
    `diff --git ${oldName} ${newName}\n` +
    (before ? "" : `new file mode ${newMode}\n`) +
    (after ? "" : `deleted file mode ${oldMode}\n`) +
    (before && after && oldMode !== newMode ? `old mode ${oldMode}\nnew mode ${newMode}\n` : "");
  if (sameBytes(before, after)) return opening;
  const sameMode = before && after && mode && mode === modeBefore ? ` ${newMode}` : "";
  const header = `${opening}index ${before ? blobId(before) : NO_BLOB}..${after ? blobId(after) : NO_BLOB}${sameMode}\n`;
  if (!before?.length && !after?.length) return header;
  const hunks = textHunks(before ?? NOTHING, after ?? NOTHING);
  if (!hunks) return header + binaryHunk(after ?? NOTHING);
  return `${header}--- ${before ? oldName : "/dev/null"}\n+++ ${after ? newName : "/dev/null"}\n${hunks}`;
}

function quoted(name: string): string {
  return /^[\w./-]+$/.test(name) ? name : JSON.stringify(name);
}

/** Undefined where lines cannot carry the change. That includes carriage returns, which `git am` strips. */
function textHunks(before: Uint8Array, after: Uint8Array): string | undefined {
  const [oldText, newText] = [toText(before), toText(after)];
  if (oldText === undefined || newText === undefined || (oldText + newText).includes("\r")) return undefined;
  const maxEditLength = oldText && newText ? MAX_EDITED_LINES : Number.POSITIVE_INFINITY;
  return createTwoFilesPatch("", "", oldText, newText, "", "", {
    context: 3,
    maxEditLength,
    headerOptions: OMIT_HEADERS,
  });
}

function binaryHunk(bytes: Uint8Array): string {
  const packed = deflateSync(bytes);
  let lines = "";
  for (let start = 0; start < packed.length; start += LINE_LENGTHS.length) {
    const chunk = packed.subarray(start, start + LINE_LENGTHS.length);
    lines += `${LINE_LENGTHS[chunk.length - 1]}${base85(chunk)}\n`;
  }
  return `GIT binary patch\nliteral ${bytes.length}\n${lines}\n`;
}

function base85(chunk: Uint8Array): string {
  const padded = Buffer.concat([chunk], Math.ceil(chunk.length / 4) * 4);
  let text = "";
  for (let start = 0; start < padded.length; start += 4) {
    const word = padded.readUInt32BE(start);
    for (let place = 4; place >= 0; place--) text += BASE85[Math.floor(word / 85 ** place) % 85];
  }
  return text;
}
