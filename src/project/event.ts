import { z } from "zod";
import { COMMAND_NAMES } from "../chat/commands.ts";
import { Reply } from "./head.ts";
import { FileRef, Member, StoredThread } from "./schema.ts";

/** Buttons that are not commands. */
export const Click = z.enum(["adopt", "allow", "deny", "dropNotes", "erase", "setAside"]);
export type Click = z.infer<typeof Click>;

export const Action = z.discriminatedUnion("kind", [
  Reply.extend({ kind: z.literal("reply") }),
  z.object({ kind: z.literal("guest"), text: z.string() }),
  z.object({
    kind: z.literal("command"),
    name: z.enum(COMMAND_NAMES),
    options: z.record(z.string(), z.string()),
    files: z.array(FileRef),
    /** For a button, the project's stamp when it was offered. */
    stamp: z.number().optional(),
  }),
  z.object({ kind: z.literal("click"), click: Click, value: z.string(), stamp: z.number().optional() }),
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
