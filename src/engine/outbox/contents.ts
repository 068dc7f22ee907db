import type { WholeMessage } from "../../chat/layout.ts";
import { type NamedFile, toBytes } from "../../files/files.ts";
import { LIMITS } from "../../files/limits.ts";
import type { Head } from "../../project/head.ts";
import type { Attached, Outgoing } from "../../project/message.ts";
import { maskKeys } from "../../secrets/mask.ts";
import { code, paragraphs } from "../../text/markdown.ts";
import type { Core } from "../core.ts";
import { DamagedRecord } from "../store/records.ts";

const OTHER_WAYS = "`publish` gives the changes as a branch or a patch, and the operator can run `threadsmith export`.";

/** A stored message with the bytes of its files. A damaged file is named, and holds up nothing else. */
export async function withContents(
  core: Core,
  head: Head,
  message: Outgoing,
  fileBytes = Number.POSITIVE_INFINITY,
): Promise<WholeMessage> {
  const contents = core.projects.contents(head.id);
  async function bytesOf(file: Attached): Promise<Uint8Array | undefined> {
    if ("text" in file) return toBytes(maskKeys(file.text, core.secrets));
    if ("hash" in file) return contents.bytes(file.hash);
    const { zipWithin } = await import("../../transfer/zip.ts");
    const packed = file.zip.map(({ path, mode, hash }) => ({ path, mode, read: () => contents.bytes(hash) }));
    return zipWithin(Math.min(fileBytes, LIMITS.attachedBytes), packed);
  }

  const files: NamedFile[] = [];
  const missing: string[] = [];
  for (const file of message.files) {
    try {
      const bytes = await bytesOf(file);
      if (bytes) files.push({ name: file.name, bytes });
      else missing.push(`${code(file.name)} would be too large to attach here. ${OTHER_WAYS}`);
    } catch (error) {
      if (!(error instanceof DamagedRecord)) throw error;
      missing.push(`${code(file.name)} cannot be attached. ${error.message}`);
    }
  }
  const { from, buttons, notify } = message;
  const text = maskKeys(paragraphs(message.text, ...missing), core.secrets);
  return { key: `${head.id}-${message.number.toString(36)}`, from, text, files, buttons, notify };
}
