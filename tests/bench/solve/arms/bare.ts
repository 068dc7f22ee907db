import OpenAI from "openai";
import { startOf } from "../task.ts";
import { type Arm, PATIENCE_SECONDS } from "./arm.ts";

/** One prompt, and the longest fenced block that can be a solution. */
export const bare: Arm = async ({ task, url, timeUp: signal }) => {
  const start = startOf(task);
  const shown = start.paths.map((path) => `${path}\n\`\`\`\n${start.text(path)}\n\`\`\``);
  const content = [task.text, ...shown, `Reply with the whole of ${task.entry} in one fenced block.`].join("\n\n");
  const client = new OpenAI({ baseURL: url, apiKey: "none", timeout: PATIENCE_SECONDS * 1_000 });
  let reply = "";
  try {
    const request = { model: "benchmark", messages: [{ role: "user" as const, content }], stream: true as const };
    for await (const { choices } of await client.chat.completions.create(request, { signal }))
      reply += choices[0]?.delta?.content ?? "";
  } catch (error) {
    // A refused prompt is a task unsolved, and the proxy notes the server's own faults.
    if (!(error instanceof OpenAI.APIError)) throw error;
  }
  const answer = reply.replace(/^[\s\S]*<\/think>/, "");
  const blocks = [...answer.matchAll(/^```.*\n([\s\S]*?)^```\s*$/gm)].map(([, code]) => code);
  const longest = blocks.sort((a, b) => b.length - a.length).find((code) => code.includes(task.telltale ?? ""));
  return { files: start.with([[task.entry, longest ?? blocks[0] ?? answer]]), claimsPass: false };
};
