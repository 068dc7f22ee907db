import { z } from "zod";
import { Said } from "../project/schema.ts";
import { fenceFile } from "../text/fences.ts";
import { paragraphs } from "../text/markdown.ts";

const Fields = z.record(z.string(), z.unknown());

/** What a turn has paid for, or has done. */
export const JournalEntry = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("reply"),
    /** What was new to the model: an opening, or a remark after the last results. */
    told: z.object({ system: z.string().optional(), user: z.string().optional() }),
    heard: z.array(Said),
    mustAnswer: z.boolean(),
    reply: z.object({
      text: z.string(),
      calls: z.array(
        z.object({ id: z.string(), name: z.string(), arguments: z.string(), extra: z.unknown().optional() }),
      ),
      echo: z.object({ model: z.string(), fields: Fields.optional(), items: z.array(Fields).optional() }).optional(),
      stopped: z.boolean(),
      affords: z.number().optional(),
    }),
  }),
  z.object({
    kind: z.literal("results"),
    results: z.array(z.object({ text: z.string(), picture: z.string().optional() })),
    /** Null stands for a removed file. */
    files: z.array(z.tuple([z.string(), z.string().nullable()])),
    forbidden: z.array(z.object({ path: z.string(), reason: z.string() })),
  }),
]);
export type JournalEntry = z.infer<typeof JournalEntry>;
export type EntryOf<Kind extends JournalEntry["kind"]> = Extract<JournalEntry, { kind: Kind }>;

/** A turn's entries in order. An interrupted turn runs again from its start, and takes from here whatever it finds. */
export class Journal {
  readonly #entries: JournalEntry[];
  readonly #save: (index: number, entry: JournalEntry) => Promise<void>;
  #position = 0;

  constructor(entries: JournalEntry[] = [], save = async (_index: number, _entry: JournalEntry) => {}) {
    this.#entries = entries;
    this.#save = save;
  }

  /** The next entry, which is made only if it is not there. */
  async once<Kind extends JournalEntry["kind"]>(
    kind: Kind,
    make: () => Promise<EntryOf<Kind>>,
  ): Promise<EntryOf<Kind>> {
    if (this.#entries[this.#position]?.kind !== kind) {
      const entry = await make();
      this.#entries.splice(this.#position, Number.POSITIVE_INFINITY, entry);
      await this.#save(this.#position, entry);
    }
    return this.#entries[this.#position++] as EntryOf<Kind>;
  }

  rewind(): void {
    this.#position = 0;
  }
}

/** As Markdown, in which every text is fenced. */
export function transcriptOf(entries: JournalEntry[]): string {
  const part = (heading: string, text: string | undefined) => text && fenceFile(`### ${heading}`, text).trimEnd();
  const parts = entries.flatMap((entry) =>
    entry.kind === "results"
      ? entry.results.map(({ text }) => part("Result", text))
      : [
          part("Instructions", entry.told.system),
          part("Told", entry.told.user),
          part("Reply", entry.reply.text),
          ...entry.reply.calls.map((call) => part("Call", `${call.name} ${call.arguments}`)),
        ],
  );
  return paragraphs(...parts);
}
