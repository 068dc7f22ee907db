import type { Attachment, Discussion, Incoming, Thread, Written } from "../../chat/platform.ts";
import { clip } from "../../context/clip.ts";
import { Refusal } from "../../errors.ts";
import { type NamedFile, toText } from "../../files/files.ts";
import { LIMITS } from "../../files/limits.ts";
import { extname } from "../../files/paths.ts";
import { isPictureName } from "../../files/pictures.ts";
import { issuesIn } from "../../forge/links.ts";
import { forgeOf } from "../../forge/open.ts";
import { quote, within } from "../../project/quoted.ts";
import { nameOf } from "../../project/speech.ts";
import { isTable } from "../../recipes/tables.ts";
import { maskSecrets } from "../../secrets/mask.ts";
import { code, count, paragraphs, shorten, some } from "../../text/markdown.ts";
import type { Repository } from "../../transfer/repositories.ts";
import type { RouterDeps } from "./deps.ts";
import { isAside } from "./intent.ts";

// What comes with a manager's words and is not theirs: quotes, the discussion around them, and linked issues.

const DISCUSSION_CHARS = 24_000;
const FILE_TOKENS = 1_800;
const ISSUE_CHARS = 12_000;
const MOST = { files: 10, issues: 3 };
const FORGE_WAIT_MS = 20_000;

export interface Material {
  /** With secrets masked. */
  quoted: string[];
  notices: string[];
}

/** `<@U123>` means nothing to a model. */
export function withNames(text: string, { names = {} }: Written): string {
  return text.replace(/<@(\w+)>/g, (mention, id: string) =>
    Object.hasOwn(names, id) ? `@${nameOf(names[id] ?? "")}` : mention,
  );
}

export function quotesOf({ quotes = [] }: Written): string[] {
  return quotes.map(({ source, text }) => quote(source, text));
}

/**
 * What people said in a thread after some time, and before the mention at hand. No file of theirs becomes code or a
 * test. Text is quoted, and `files` are pictures, or with `takesTables`, data.
 */
export async function readDiscussion(
  { platform, secrets }: RouterDeps,
  mention: Incoming,
  { thread, after, takesTables }: { thread: Thread; after: number; takesTables: boolean },
): Promise<Material & { files: NamedFile[]; opening?: string }> {
  const { messages: all = [], isCut } = (await platform.discussion?.(thread, after, mention.at)) ?? {};
  const isFirst = after === 0;
  // Once there is a project, an app's message may come from the forge, and what is said to the bot is a reply.
  const isTalk = ({ id, input, isByApp }: Discussion["messages"][number]) =>
    id !== mention.id &&
    input.kind === "text" &&
    !isAside(input.text) &&
    (isFirst || !(isByApp || input.opensWith === "bot" || input.text.startsWith("!")));
  const messages = all.filter(isTalk);
  const wanted = messages.flatMap(({ attachments }) => attachments).slice(-MOST.files);
  const [files, unread, texts]: [NamedFile[], string[], Map<Attachment, string>] = [[], [], new Map()];
  let room: number = LIMITS.attachedBytes;
  for (const file of messages.flatMap(({ attachments }) => attachments)) {
    const fits = wanted.includes(file) && file.size <= Math.min(room, LIMITS.fileBytes);
    const bytes = fits ? await admitted(file) : undefined;
    room -= bytes?.length ?? 0;
    const text = bytes && !isTable(file.name) ? toText(bytes) : undefined;
    const isKept = bytes && (isPictureName(file.name) || (takesTables && isTable(file.name)));
    // Under the name of a pasted picture, it replaces none of the project's.
    const name = isPictureName(file.name) ? `image-${files.length + 1}${extname(file.name)}` : file.name;
    if (isKept && !files.some((each) => each.name === name)) files.push({ name, bytes });
    else if (text === undefined) unread.push(file.name);
    texts.set(
      file,
      isKept ? `(It is ${name}.)` : clip(maskSecrets(text ?? "(It was not read.)", secrets), FILE_TOKENS),
    );
  }

  const passages = messages.map((message) => {
    const { author, input, attachments } = message;
    const said = withNames(input.kind === "text" ? input.text : "", message);
    const attached = attachments.map((file) =>
      quote(`The file ${file.name}, from ${nameOf(author)}`, texts.get(file) ?? ""),
    );
    const own = paragraphs(said, ...quotesOf(message));
    return maskSecrets(paragraphs(own && quote(`${nameOf(author)} wrote`, own), ...attached), secrets);
  });
  const quoted = within(passages.filter(Boolean), DISCUSSION_CHARS);
  const read = messages.filter((_, index) => quoted.includes(passages[index] ?? ""));
  const readFiles = read.flatMap(({ attachments }) => attachments).filter(({ name }) => !unread.includes(name));
  const isPart = isCut || read.length < passages.filter(Boolean).length;
  const amount = isPart
    ? `the first and the last ${count(read.length - 1, "message")} of this thread, which is too long to read whole,`
    : `${count(read.length, isFirst ? "message" : "new message")}`;
  const authors = some([...new Set(read.map(({ author }) => nameOf(author)))]);
  const notice = [
    read.length > 0 &&
      `📖 I read ${amount} from ${authors}${readFiles.length > 0 ? `, and ${count(readFiles.length, "file")}` : ""}.`,
    unread.length > 0 && `I did not read ${some(unread)}: attach a file to your mention for it to join the project.`,
    isFirst && "Go on talking here: I answer only mentions, commands and buttons.",
  ];
  const [first] = read;
  const opening = first?.input.kind === "text" ? first.input.text.replace(/<@\w+>|https?:\S+/g, "") : undefined;
  return {
    quoted,
    files,
    notices: [notice.filter(Boolean).join(" ")].filter(Boolean),
    opening: opening && maskSecrets(opening, secrets),
  };
}

/** Undefined for a file that cannot be had, or that no upload may hold, such as `.env`. */
async function admitted({ name, read }: Attachment): Promise<Uint8Array | undefined> {
  if (/\.zip$/i.test(name)) return undefined;
  const { unpack } = await import("../../transfer/upload.ts");
  try {
    return [...(await unpack([{ name, bytes: await read() }])).files.values()][0];
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

/** The issues of this repository that the texts link to. One that cannot be read is named, and stops nothing. */
export async function readIssues(
  { secrets }: RouterDeps,
  repository: Repository | undefined,
  texts: string[],
): Promise<Material & { title?: string }> {
  const material: Material & { title?: string } = { quoted: [], notices: [] };
  const numbers = repository ? issuesIn(repository, texts.join("\n")) : [];
  const forge = repository && numbers.length > 0 ? await forgeOf(repository) : undefined;
  if (!forge) return material;
  for (const number of numbers.slice(0, MOST.issues)) {
    try {
      const { title, url, passages } = await forge.issue(number, AbortSignal.timeout(FORGE_WAIT_MS));
      const all = passages.map(({ author, text }, index) =>
        quote(`${author} ${index === 0 ? "opened it" : "commented"}`, maskSecrets(text, secrets), 6_000),
      );
      const kept = within(all, ISSUE_CHARS);
      const heading = maskSecrets(title, secrets);
      material.title ??= heading;
      material.quoted.push(paragraphs(quote(`The issue ${url}`, heading), ...kept));
      const comments =
        kept.length < all.length
          ? `the last ${kept.length - 1} of its ${count(all.length - 1, "comment")}`
          : count(all.length - 1, "comment");
      material.notices.push(`📖 I read issue ${number}, ${code(shorten(heading, 100))}, with ${comments}.`);
    } catch (error) {
      material.notices.push(
        `I could not read issue ${number}, so paste what matters in it. ${error instanceof Refusal ? error.message : "It took too long."}`,
      );
    }
  }
  if (numbers.length > MOST.issues) material.notices.push(`I read at most ${MOST.issues} issues at a time.`);
  return material;
}
