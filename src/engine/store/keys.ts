import { z } from "zod";
import { JournalEntry } from "../../agent/journal.ts";
import type { Place, PlatformName, Thread } from "../../chat/platform.ts";
import { Account } from "../../project/budget.ts";
import { PersonEvent } from "../../project/event.ts";
import { Head } from "../../project/head.ts";
import { HistoryEntry } from "../../project/history.ts";
import { Outgoing } from "../../project/message.ts";
import { Persona, StoredThread } from "../../project/schema.ts";
import { Call } from "../../project/trace.ts";
import type { Key } from "./records.ts";
import { OldEntry, OldHead } from "./upgrade.ts";

const Inbox = z.object({
  last: z.number(),
  events: z.array(PersonEvent),
  /** The platform's ids of recent events, so that storing and deduplicating are one write. */
  seen: z.array(z.object({ id: z.string(), at: z.number() })),
});
const DraftPlace = z.object({ thread: z.string(), slot: z.number() });
/** Until its handle is known, a draft is kept whole, so that it can be looked for after a crash. */
const ShownDraft = z.union([
  DraftPlace.extend({ handle: z.string() }),
  DraftPlace.extend(Outgoing.pick({ at: true, from: true, text: true }).shape),
]);
/** A message in the dashboard's thread of a project. A file with no hash is only named. */
const KeptPost = Outgoing.pick({ at: true, text: true, buttons: true }).extend({
  key: z.string(),
  from: z.enum(["operator", ...Outgoing.shape.from.options]),
  files: z.array(z.object({ name: z.string(), size: z.number(), hash: z.string().optional() })),
  link: StoredThread.optional(),
});
export type KeptPost = z.infer<typeof KeptPost>;
const Listing = z.object({ id: z.string(), name: z.string(), createdAt: z.number() });
export type Listing = z.infer<typeof Listing>;
/** A deletion whose text may still be on disk, or whose thread has not heard of its end. */
const Erasing = z.object({
  id: z.string(),
  at: z.number(),
  thread: StoredThread.optional(),
  isTold: z.boolean().optional(),
});
export type Erasing = z.infer<typeof Erasing>;
const EditRecord = z.object({ tried: z.number(), failed: z.number() });
/** `booked` marks the latest calls, so that a repeated write counts none twice. */
const Usage = z.object({ name: z.string(), tokens: z.number(), booked: z.array(z.string()).optional() });
const JournalLine = z.object({
  persona: Persona,
  ordinal: z.number(),
  step: z.number(),
  id: z.string(),
  after: z.string().optional(),
  entry: JournalEntry,
});
export type JournalLine = z.infer<typeof JournalLine>;
const Text = z.string();
/** Since when mentions are ours to answer, and up to when every message has been dealt with. */
const Heard = z.object({ from: z.number(), until: z.number() });
export type Heard = z.infer<typeof Heard>;
const Receipt = z.object({ id: z.string(), at: z.number() });

export type Workspace = Pick<Place, "platform" | "workspace">;

const own = <T>(key: string, schema: z.ZodType<T>): Key<T> => ({ key, schema });
const expendable = <T>(key: string, schema: z.ZodType<T>): Key<T> => ({ key, schema, expendable: true });
const within = ({ platform, workspace }: Workspace) => `${platform}:${workspace}`;

export const projectPrefix = (id: string) => `p:${id}:`;

export const threadPrefix = (platform: PlatformName, workspace?: string) =>
  `thread:${workspace === undefined ? platform : within({ platform, workspace })}:`;

function withLists<T>(id: string, name: string, schema: z.ZodType<T>): Key<T> {
  return { key: projectPrefix(id) + name, schema, home: projectPrefix(id) };
}

/** Every key of the store but those of chunks. Leaving out a key's last part gives the prefix to list by. */
export const keys = {
  head: (id: string) => ({ ...withLists(id, "head", Head), upgrade: OldHead }),
  inbox: (id: string) => withLists(id, "inbox", Inbox),
  blob: (id: string, hash: string) => own(`p:${id}:blob:${hash}`, Text),
  attachment: (id: string, hash = "") => own(`p:${id}:attachment:${hash}`, Text),
  entry: (id: string, hash: string) => ({ ...withLists(id, `entry:${hash}`, HistoryEntry), upgrade: OldEntry }),
  account: (id: string) => own(`p:${id}:account`, Account),
  call: (id: string, number?: number) => own(`p:${id}:call:${number?.toString().padStart(8, "0") ?? ""}`, Call),
  journal: (id: string, lane?: string, index?: number) =>
    expendable(`p:${id}:journal:${lane ? `${lane}:` : ""}${index?.toString().padStart(4, "0") ?? ""}`, JournalLine),
  vector: (id: string, hash: string) => expendable(`p:${id}:vector:${hash}`, Text),
  searched: (id: string) => expendable(`p:${id}:searched`, z.number()),
  draft: (id: string) => expendable(`p:${id}:draft`, ShownDraft),
  post: (id: string, key: string) => expendable(`p:${id}:post:${key}`, KeptPost),
  postOrder: (id: string) => expendable(`p:${id}:posts`, z.array(z.string())),
  draftPost: (id: string) => expendable(`p:${id}:writing`, KeptPost),

  project: (id = "") => expendable(`project:${id}`, Listing),
  managed: (place: Workspace, user: string, id = "") => expendable(`managed:${within(place)}:${user}:${id}`, Listing),
  name: (place: Workspace, user: string, name = "") =>
    expendable(`name:${within(place)}:${user}:${name.toLowerCase()}`, Text),
  thread: (thread: Thread) => expendable(`thread:${within(thread)}:${thread.channel}:${thread.thread}`, Text),
  busy: (platform: PlatformName, id = "") => expendable(`busy:${platform}:${id}`, Text),
  followed: (platform: PlatformName, id = "") => expendable(`followed:${platform}:${id}`, Text),
  heard: (platform: PlatformName) => expendable(`heard:${platform}`, Heard),
  receipt: (platform: PlatformName, id = "") => expendable(`receipt:${platform}:${id}`, Receipt),
  erasing: (id = "") => expendable(`erasing:${id}`, Erasing),
  erased: (id: string) => expendable(`erased:${id}`, z.literal(true)),

  botDay: (day: string) => expendable(`day:${day}:all`, Account),
  userDay: (day: string, platform: PlatformName, user: string) => expendable(`day:${day}:${platform}:${user}`, Account),
  usage: (day: string, place: Workspace, user = "") => expendable(`usage:${day}:${within(place)}:${user}`, Usage),
  runs: (platform: PlatformName, user: string) => expendable(`runs:${platform}:${user}`, z.array(z.number())),
  tries: (event: string) => expendable(`tries:${event}`, z.number()),
  edits: (model: string) => expendable(`edits:${model.slice(-200)}`, EditRecord),
};
