import { z } from "zod";
import { COMMAND_NAMES } from "../chat/commands.ts";
import { NEWS_KINDS } from "../forge/forge.ts";
import { Reply } from "./head.ts";
import { FileRef, Member, StoredThread } from "./schema.ts";

/** Buttons that are not commands. */
export const Click = z.enum(["adopt", "allow", "deny", "dropNotes", "erase", "handOver", "setAside"]);
export type Click = z.infer<typeof Click>;

/** One piece of news, with secrets masked. What can be handed to the Coder is stored under `hash`. */
export const Tidings = z.object({
  key: z.string(),
  kind: z.enum(NEWS_KINDS),
  /** Who did it, or the check's name. */
  who: z.string(),
  /** A comment's path and line. */
  where: z.string().optional(),
  text: z.string(),
  url: z.string().optional(),
  log: z.string().optional(),
  hash: z.string().optional(),
});
export type Tidings = z.infer<typeof Tidings>;

export const Action = z.discriminatedUnion("kind", [
  Reply.extend({ kind: z.literal("reply") }),
  /** A waiting reply was edited, or with no `reply`, withdrawn. */
  z.object({ kind: z.literal("revise"), id: z.string(), reply: Reply.optional() }),
  /** From the pull request. Nobody did this in the thread. */
  z.object({ kind: z.literal("news"), pull: z.number(), items: z.array(Tidings) }),
  z.object({ kind: z.literal("guest"), text: z.string() }),
  z.object({
    kind: z.literal("command"),
    name: z.enum(COMMAND_NAMES),
    options: z.record(z.string(), z.string()),
    files: z.array(FileRef),
    /** For a button, the project's stamp when it was offered. */
    stamp: z.number().optional(),
    /** For `pr`, the thread's address. */
    link: z.string().optional(),
  }),
  z.object({
    kind: z.literal("click"),
    click: Click,
    value: z.string(),
    stamp: z.number().optional(),
    /** For `handOver`, what the Coder is to get. */
    text: z.string().optional(),
  }),
  /** `resume`, in a new thread. */
  z.object({ kind: z.literal("move"), thread: StoredThread }),
]);
export type Action = z.infer<typeof Action>;
export type ActionOf<Kind extends Action["kind"]> = Extract<Action, { kind: Kind }>;

/** Something that a person did, after access was checked, secrets were masked and files were stored. */
export const PersonEvent = z.object({
  number: z.number(),
  person: Member,
  action: Action,
  /** What to tell the thread first: a masked secret, a skipped file. */
  notices: z.array(z.string()),
});
export type PersonEvent = z.infer<typeof PersonEvent>;
