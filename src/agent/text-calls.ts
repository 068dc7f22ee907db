import { z } from "zod";
import type { ToolCall } from "../model/model.ts";
import { answerIn } from "../personas/form.ts";
import { fenceOn, scanFences } from "../text/fences.ts";
import { jsonIn } from "../text/json.ts";

// Calls that arrive as text: the text form's `run` blocks, and a model's own form that its server did not parse.

export interface TextCalls {
  calls: Omit<ToolCall, "id">[];
  /** The reply without its `run` blocks, which may hold edits. */
  rest: string;
}

const Arguments = z.union([z.string(), z.record(z.string(), z.unknown()).transform((given) => JSON.stringify(given))]);
const Called = z.union([
  z.object({ name: z.string(), arguments: Arguments }),
  z
    .object({ name: z.string(), parameters: Arguments })
    .transform(({ name, parameters }) => ({ name, arguments: parameters })),
]);
const AllCalled = z.union([z.array(Called).min(1), Called.transform((call) => [call])]);

const NAMES_A_FILE = /^\W{0,6}(File: )?[\w./-]{1,200}\.\w{1,8}\W{0,6}$/;
const SHORT_CHARS = 600;
const NAMES = ["bash", "read", "edit", "write"];
/** What chat templates put around a call. */
const ENVELOPE = /<\/?\|?tool_call\|?>|\[TOOL_CALLS\]/;
const OPENS_A_CALL = [
  /^ {0,20}(<\|?tool_call|\[TOOL_CALLS\]|<function[=_]|<invoke )/m,
  /^ {0,20}<\w+>\s{0,20}<(path|file_path|command|content|args)>/m,
  /^[\s[]{0,20}\{\s{0,20}"name": ?"\w+",\s{0,20}"(arguments|parameters)"/m,
];

export function opensRunBlock(text: string): boolean {
  return text.includes("```run");
}

/**
 * Undefined for a reply that makes no call. One whose call cannot be read has none in `calls`. So has, where it
 * `mayMistag`, a short one that holds only commands, in blocks tagged as a shell's.
 */
export function callsIn(reply: string, mayMistag = false): TextCalls | undefined {
  const answer = answerIn(reply);
  const { blocks: all, prose, rest } = partsOf(answer ?? reply);
  const blocks = answer === undefined ? all : [];
  const commands = blocks.filter(({ info }) => info === "run");
  if (commands.length > 0) {
    return {
      calls: commands.map(({ code }) => ({ name: "bash", arguments: JSON.stringify({ command: code }) })),
      rest,
    };
  }
  const read = (texts: string[]) => texts.flatMap((text) => jsonIn(text, AllCalled) ?? []);
  const fenced = read(blocks.map(({ code }) => code)).filter(({ name }) => NAMES.includes(name));
  const hasFile = blocks.some(({ above }) => NAMES_A_FILE.test(above));
  const isShell = ({ info = "" }) => /^(ba)?sh$|^(shell|console)$/.test(info);
  if (mayMistag && !hasFile && blocks.length > 0 && blocks.every(isShell) && prose.length < SHORT_CHARS)
    return { calls: [], rest: "" };
  if (!hasFile && fenced.length > 0) return { calls: fenced, rest: "" };
  if (!OPENS_A_CALL.some((opening) => opening.test(prose))) return undefined;
  const enveloped = read(reply.split(ENVELOPE));
  return { calls: enveloped.length > 0 ? enveloped : read(prose.split("\n")), rest: "" };
}

function partsOf(reply: string) {
  const blocks: { info: string | undefined; code: string; above: string }[] = [];
  const [prose, rest]: [string[], string[]] = [[], []];
  for (const { line, role } of scanFences(reply.replaceAll("\r\n", "\n"))) {
    if (role === "opens")
      blocks.push({ info: fenceOn(line)?.info, code: "", above: prose.findLast((each) => each.trim()) ?? "" });
    const block = role === "prose" ? undefined : blocks.at(-1);
    if (block && role === "code") block.code += block.code ? `\n${line}` : line;
    if (!block) prose.push(line);
    if (block?.info !== "run") rest.push(line);
  }
  return { blocks, prose: prose.join("\n"), rest: rest.join("\n") };
}
