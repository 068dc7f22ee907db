import type { APIAttachment } from "discord.js";
import type { Attachment } from "../../src/chat/platform.ts";
import { messageOf, Refusal } from "../../src/errors.ts";

import { baseName } from "../../src/files/names.ts";
import { extname } from "../../src/files/paths.ts";

const CDN_ORIGINS = ["https://cdn.discordapp.com", "https://media.discordapp.net"];
const TIMEOUT_MS = 60_000;

export function attachmentOf(file: APIAttachment, apiUrl: string, text = ""): Attachment {
  const name = nameOf(file, text);
  return {
    name,
    size: file.size,
    read: () =>
      download(file, [...CDN_ORIGINS, new URL(apiUrl).origin]).catch((error) => {
        throw new Refusal(`I could not download ${name}: ${messageOf(error)}. Attach it again.`);
      }),
  };
}

/**
 * Discord mangles a name that is not ASCII, and keeps the true one in `title`. It also trims leading underscores and
 * turns spaces into underscores, which only the message's own spelling can undo.
 */
function nameOf({ filename, title }: APIAttachment, text: string): string {
  const extension = extname(filename);
  if (title) return baseName(title.endsWith(extension) ? title : title + extension);
  const spelling = filename.replace(/\W/g, "\\$&").replaceAll("_", "[ _]");
  const named = text.includes(` ${filename}`) ? undefined : new RegExp(`(?<!\\w)_{0,2}${spelling}`).exec(text)?.[0];
  return named ?? filename.replace(/^[a-z]+__\.py$/, "__$&");
}

async function download({ url, size }: APIAttachment, origins: string[]): Promise<Uint8Array> {
  if (!origins.includes(new URL(url).origin)) throw new Error("it is not on Discord's file servers");
  const response = await fetch(url, { redirect: "manual", signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) {
    await response.body?.cancel();
    throw new Error(`Discord answered ${response.status}`);
  }
  const chunks: Uint8Array[] = [];
  let received = 0;
  for await (const chunk of response.body ?? []) {
    received += chunk.length;
    if (received > size) throw new Error(`it is larger than its stated ${size} bytes`);
    chunks.push(chunk);
  }
  return new Uint8Array(Buffer.concat(chunks));
}
