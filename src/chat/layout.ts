import { type NamedFile, toBytes, toText } from "../files/files.ts";
import { formatBytes } from "../files/limits.ts";
import { block, code, paragraphs } from "../text/markdown.ts";
import type { PlatformLimits, Post } from "./platform.ts";
import { splitText } from "./split.ts";

export type WholeMessage = Omit<Post, "draft">;

const MAX_INLINE_CHARS = 6_000;

/** The posts that carry a message on one platform. The same message always gives the same posts. */
export function layOut(message: WholeMessage, limits: PlatformLimits): Post[] {
  const tooLarge = message.files.filter((file) => file.bytes.length > limits.fileBytes);
  const apologies = tooLarge.map(
    ({ name, bytes }) =>
      `${code(name)} is ${formatBytes(bytes.length)}, too large to attach here. The operator can get it with \`threadsmith export\`.`,
  );
  const texts = splitText(paragraphs(message.text, ...apologies), limits.text);
  const batches = inBatches(
    message.files.filter((file) => !tooLarge.includes(file)),
    limits,
  );

  const parts = texts.map((text) => ({ text, files: [] as NamedFile[] }));
  const lastText = parts.at(-1);
  if (lastText && limits.filesBesideText) lastText.files = batches.shift() ?? [];
  parts.push(...batches.map((files) => ({ text: "", files })));
  const withButtons = limits.filesBesideText ? parts.at(-1) : lastText;
  return parts.map((part, index) => ({
    ...part,
    key: `${message.key}-${index}`,
    from: message.from,
    buttons: part === withButtons ? message.buttons : [],
    notify: index === 0 ? message.notify : [],
    draft: false,
  }));
}

function inBatches(files: NamedFile[], limits: PlatformLimits): NamedFile[][] {
  const batches: NamedFile[][] = [];
  for (const file of files) {
    const batch = batches.at(-1) ?? [];
    const bytes = batch.reduce((sum, other) => sum + other.bytes.length, file.bytes.length);
    if (batch.length > 0 && batch.length < limits.files && bytes <= limits.fileBytes) batch.push(file);
    else batches.push([file]);
  }
  return batches;
}

/** Another way to say what a platform has rejected: files as text, or text as a file. */
export function rephrase(post: Post, reason: string): WholeMessage {
  const key = `${post.key}r`;
  if (post.files.length === 0) {
    const files = [{ name: "message.md", bytes: toBytes(post.text) }];
    return { ...post, key, text: `This message was refused as text, so it comes as a file. ${reason}`, files };
  }
  const inline = post.files.map(({ name, bytes }) => {
    const text = toText(bytes);
    const fits = text !== undefined && text.length <= MAX_INLINE_CHARS;
    return fits ? `${code(name)}\n${block(text)}` : `${code(name)} is stored, and \`!files\` asks for it again.`;
  });
  return {
    ...post,
    key,
    text: paragraphs(post.text, `I could not attach files here. ${reason}`, ...inline),
    files: [],
  };
}
