import type { Attachment, Discussion, Incoming, MessageContent, Thread } from "../../chat/platform.ts";
import { clip } from "../../context/clip.ts";
import { Refusal } from "../../errors.ts";
import { type NamedFile, toText } from "../../files/files.ts";
import { LIMITS } from "../../files/limits.ts";
import { extname } from "../../files/paths.ts";
import { isPictureName } from "../../files/pictures.ts";
import { quote, within } from "../../project/quoted.ts";
import { nameOf } from "../../project/speech.ts";
import { isTable } from "../../recipes/tables.ts";
import { maskSecrets } from "../../secrets/mask.ts";
import { count, paragraphs, some } from "../../text/markdown.ts";
import type { RouterDeps } from "./deps.ts";
import { isAside } from "./intent.ts";
import { type Material, quotesOf, withNames } from "./material.ts";

const DISCUSSION_CHARS = 24_000;
const FILE_TOKENS = 1_800;
const MOST_FILES = 10;

type Spoken = Discussion["messages"][number];

/** What became of a file. One that is `kept` joins the project, as a picture or as data. */
type Taken = { text: string; kept?: NamedFile };

/** What people said in a thread after some time, and before the mention at hand. `opening` is how they began. */
export async function readDiscussion(
  { platform, secrets }: RouterDeps,
  mention: Incoming,
  { thread, after, takesTables }: { thread: Thread; after: number; takesTables: boolean },
): Promise<Material & { files: NamedFile[]; opening?: string }> {
  const isFirst = after === 0;
  const { messages: all = [], isCut = false } = (await platform.discussion?.(thread, after, mention.at)) ?? {};
  const messages = all.filter((message) => message.id !== mention.id && isTalk(message, isFirst));
  const taken = await takeFiles(
    messages.flatMap(({ attachments }) => attachments),
    takesTables,
    secrets,
  );
  const passages = new Map(messages.map((message) => [message, passageOf(message, taken, secrets)]));
  const quoted = within([...passages.values()], DISCUSSION_CHARS);
  const read = messages.filter((message) => quoted.includes(passages.get(message) ?? ""));
  const account = accountOf(read, taken, { isFirst, isPart: isCut || read.length < messages.length });
  return {
    quoted,
    files: [...taken.values()].flatMap(({ kept }) => kept ?? []),
    notices: account ? [account] : [],
    opening: read[0] && maskSecrets(textOf(read[0]).replace(/<@\w+>|https?:\S+/g, ""), secrets),
  };
}

const textOf = ({ input }: MessageContent) => (input.kind === "text" ? input.text : "");

/** Once there is a project, an app's message may come from the forge, and what is said to the bot is a reply. */
function isTalk(message: Spoken, isFirst: boolean): boolean {
  const { input, isByApp, attachments, quotes = [] } = message;
  const text = textOf(message);
  if (isAside(text) || (!text.trim() && attachments.length + quotes.length === 0)) return false;
  return isFirst || !(isByApp || (input.kind === "text" && input.opensWith === "bot") || text.startsWith("!"));
}

/** No file of other people's becomes code or a test. */
async function takeFiles(all: Attachment[], takesTables: boolean, secrets: string[]): Promise<Map<Attachment, Taken>> {
  const taken = new Map<Attachment, Taken>();
  const names = new Set<string>();
  let room: number = LIMITS.attachedBytes;
  for (const file of all.slice(-MOST_FILES).reverse()) {
    const bytes = file.size <= Math.min(room, LIMITS.fileBytes) ? await admitted(file) : undefined;
    if (!bytes) continue;
    room -= bytes.length;
    const text = isTable(file.name) ? undefined : toText(bytes);
    // Under the name of a pasted picture, it replaces none of the project's.
    const name = isPictureName(file.name) ? `image-${all.indexOf(file) + 1}${extname(file.name)}` : file.name;
    if ((isPictureName(name) || (takesTables && isTable(name))) && !names.has(name)) {
      names.add(name);
      taken.set(file, { text: `(It is ${name}.)`, kept: { name, bytes } });
    } else if (text !== undefined) {
      taken.set(file, { text: clip(maskSecrets(text, secrets), FILE_TOKENS) });
    }
  }
  return new Map([...taken].reverse());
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

function passageOf(message: Spoken, taken: Map<Attachment, Taken>, secrets: string[]): string {
  const author = nameOf(message.author);
  const own = paragraphs(maskSecrets(withNames(textOf(message), message), secrets), ...quotesOf(message, secrets));
  const attached = message.attachments.map((file) =>
    quote(`The file ${file.name}, from ${author}`, taken.get(file)?.text ?? "(It was not read.)"),
  );
  return paragraphs(own && quote(`${author} wrote`, own), ...attached);
}

function accountOf(
  read: Spoken[],
  taken: Map<Attachment, Taken>,
  { isFirst, isPart }: { isFirst: boolean; isPart: boolean },
): string {
  const files = read.flatMap(({ attachments }) => attachments);
  const unread = files.filter((file) => !taken.has(file)).map(({ name }) => name);
  const authors = some([...new Set(read.map(({ author }) => nameOf(author)))]);
  const amount = isPart
    ? `the first and the last ${count(read.length - 1, "message")}`
    : count(read.length, isFirst ? "message" : "new message");
  const withFiles = files.length > unread.length ? `, and ${count(files.length - unread.length, "file")}` : "";
  const sentences = [
    read.length > 0 && `📖 I read ${amount} from ${authors}${withFiles}.`,
    isPart && "The thread is too long to read whole.",
    unread.length > 0 && `I did not read ${some(unread)}.`,
    isFirst && "Go on talking here: I answer only mentions, commands and buttons.",
  ];
  return sentences.filter(Boolean).join(" ");
}
