import { z } from "zod";
import { clip } from "../context/clip.ts";
import { toTextLike } from "../edits/line-ends.ts";
import { toLines } from "../edits/lines.ts";
import { Refusal } from "../errors.ts";
import { formatBytes, MIB } from "../files/limits.ts";
import { forModel, isPictureName } from "../files/pictures.ts";
import type { ToolCall, ToolResult, ToolSpec } from "../model/model.ts";
import { jsonIn } from "../text/json.ts";
import { code, count, lines, printable, shorten } from "../text/markdown.ts";
import { bytesIn, estimateTokens } from "../text/tokens.ts";
import { type Folder, RUN_TESTS } from "./folder.ts";

/** What the tools work on. */
export interface Bench {
  folder: Folder;
  /** The most that one result may take. */
  resultTokens: number;
  seesPictures: boolean;
  /** For the thread: what is being done, and then how it went. */
  begin(activity: string): void;
  end(outcome: string): void;
}

interface Tool {
  description: string;
  schema: z.ZodType;
  use(given: never, bench: Bench): Promise<ToolResult>;
}

const LARGEST_PICTURE = 2 * MIB;
const LONGEST_LINE = 2_000;

const tool = <T>(
  description: string,
  schema: z.ZodType<T>,
  use: (given: T, bench: Bench) => Promise<ToolResult>,
): Tool => ({
  description,
  schema,
  use,
});
const lineCount = z.coerce.number().int().nullish();
const brief = (text: string) => code(shorten(printable(text).trim(), 80));

const TOOLS: Record<string, Tool> = {
  bash: tool(
    `Runs a command at the project's root. \`${RUN_TESTS}\`, as the whole command, runs the tests as the bot will.`,
    z.object({ command: z.string().min(1) }),
    async ({ command }, { folder, resultTokens, seesPictures, begin, end }) => {
      begin(`running ${brief(command)}`);
      const { output: raw, remarks, gist, picture } = await folder.run(command);
      const output = printable(raw).trimEnd();
      end(`running ${brief(command)}${gist ? `: ${brief(gist)}` : ""}`);
      const whole = estimateTokens(output) > resultTokens && (await folder.keep(output));
      const text = lines(
        clip(output, resultTokens),
        whole && `[All of the output is in ${whole}.]`,
        raw.includes("\x1b") && "[Escape codes were left out. `cat -v` shows them.]",
        ...remarks,
      );
      return { text: text || "[No output.]", picture: picture && seesPictures ? asAddress(picture) : undefined };
    },
  ),

  read: tool(
    "Reads a text file, from line `offset`, counted from 1.",
    z.object({ path: z.string().min(1), offset: lineCount, limit: lineCount }),
    async ({ path, offset, limit }, bench) => {
      bench.end(`reading ${brief(path)}`);
      if (isPictureName(path)) return pictureAt(path, bench);
      return { text: excerpt(await bench.folder.read(path), Math.max(1, offset ?? 1), limit || undefined, bench) };
    },
  ),

  edit: tool(
    "Replaces `old`, which must occur exactly once in the file, with `new`.",
    z.object({ path: z.string().min(1), old: z.string().min(1), new: z.string() }),
    async ({ path, old, new: fresh }, { folder, end }) => {
      end(`editing ${brief(path)}`);
      return { text: await folder.write(path, replaced(await folder.read(path), old, fresh)) };
    },
  ),

  write: tool(
    "Writes a whole file.",
    z.object({ path: z.string().min(1), content: z.string() }),
    async ({ path, content }, { folder, end }) => {
      end(`writing ${brief(path)}`);
      return { text: await folder.write(path, content) };
    },
  ),
};

/** Only the plainest of JSON schemas, which every server takes. */
export function specsOf(canRun: boolean): ToolSpec[] {
  const offered = Object.entries(TOOLS).filter(([name]) => canRun || name !== "bash");
  return offered.map(([name, { description, schema }]) => {
    const fields = Object.entries((schema as z.ZodObject).shape);
    const properties = fields.map(([field, type]) => [field, { type: type === lineCount ? "integer" : "string" }]);
    const required = fields.filter(([, type]) => type !== lineCount).map(([field]) => field);
    return { name, description, parameters: { type: "object", properties: Object.fromEntries(properties), required } };
  });
}

/** Whatever is wrong with a call is its result. */
export async function useTool({ name, arguments: json }: Omit<ToolCall, "id">, bench: Bench): Promise<ToolResult> {
  const chosen = Object.hasOwn(TOOLS, name) ? TOOLS[name] : undefined;
  if (!chosen) return { text: `There is no tool ${brief(name)}. There are: ${Object.keys(TOOLS).join(", ")}.` };
  const given = jsonIn(json, z.looseObject({}));
  if (!given) return { text: "The arguments are no JSON object, so nothing was done." };
  const parsed = chosen.schema.safeParse(given);
  if (!parsed.success) return { text: `Nothing was done. Mend the arguments:\n${z.prettifyError(parsed.error)}` };
  try {
    return await chosen.use(parsed.data as never, bench);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { text: `That failed. ${error.message}` };
  }
}

const asAddress = (png: Uint8Array) => `data:image/png;base64,${Buffer.from(png).toString("base64")}`;

async function pictureAt(path: string, { folder, seesPictures }: Bench): Promise<ToolResult> {
  if (!seesPictures) throw new Refusal("It is a picture, and this model is shown none.");
  const picture = await forModel(Buffer.from(await folder.readBase64(path, LARGEST_PICTURE), "base64"));
  if (!picture) throw new Refusal(`It is no picture, or is over ${formatBytes(LARGEST_PICTURE)}.`);
  return { text: "The picture follows.", picture: asAddress(picture) };
}

function excerpt(text: string, first: number, limit: number | undefined, { resultTokens }: Bench): string {
  const all = toLines(text);
  if (first > all.length) return `[The file has ${count(all.length, "line")}.]`;
  let room = bytesIn(resultTokens);
  const shown: string[] = [];
  for (const line of all.slice(first - 1, limit && first - 1 + Math.abs(limit))) {
    const cut = line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}[... the line goes on]` : line;
    room -= Buffer.byteLength(cut) + 1;
    if (room < 0 && shown.length > 0) break;
    shown.push(cut);
  }
  return `[Lines ${first} to ${first + shown.length - 1} of ${all.length}.]\n${shown.join("\n")}`;
}

/** Models write no carriage returns, so lines are compared without them, and get their own back. */
function replaced(text: string, old: string, fresh: string): string {
  const plain = (each: string) => each.replaceAll("\r\n", "\n");
  const [before, wanted] = [plain(text), plain(old)];
  const at = before.indexOf(wanted);
  if (at < 0) throw new Refusal("`old` is not in the file. Read it again, and copy the text exactly.");
  if (before.includes(wanted, at + 1))
    throw new Refusal("`old` occurs more than once. Include more of what is around it.");
  const after = before.slice(0, at) + plain(fresh) + before.slice(at + wanted.length);
  return before === text ? after : toTextLike(text, toLines(after));
}
