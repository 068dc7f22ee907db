// The entry of a build under `--restart`. It runs in the sandbox, where there is no model, key or network.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { BadReply, type Voice } from "../agent/voice.ts";
import { FileTree } from "../files/file-tree.ts";
import { protectedPaths } from "../project/head.ts";
import { Locks } from "../project/locks/locks.ts";
import { writeCode } from "../steps/code.ts";
import { writeProposal } from "../steps/plan.ts";
import { paragraphs } from "../text/markdown.ts";
import { MOVE_FILE, type Move, type Replay } from "./protocol.ts";

const FREE = { promptTokens: 0, completionTokens: 0, cachedTokens: 0, estimated: true };

function endWith(move: Move): never {
  writeFileSync(join(process.env.OUT ?? ".", MOVE_FILE), JSON.stringify(move));
  process.exit(0);
}

const { task, answers, ...window } = (await json(process.stdin)) as Replay;
const files = new Map(task.files);
const voice: Voice = {
  ...window,
  openingTokens: window.promptTokens,
  async ask({ system, user: opening, exchanges = [] }) {
    const user = paragraphs(opening, ...exchanges.flatMap(({ results, remark }) => [results[0]?.text, remark]));
    const persona = task.kind === "propose" ? "planner" : "coder";
    return {
      text: answers.shift() ?? endWith({ question: { persona, system, user } }),
      calls: [],
      usage: FREE,
      stopped: false,
    };
  },
  show() {},
  notice() {},
  editRecord: { read: async () => undefined, add: async () => {} },
};
try {
  if (task.kind === "propose") endWith({ proposal: await writeProposal(voice, { ...task, files }) });
  const locks = new Locks({ baseline: new FileTree(), known: task.locked, protect: protectedPaths(task.head) });
  const { changes, ...written } = await writeCode(voice, { ...task, files, locks });
  endWith({ written: { ...written, changes: changes && [...changes] } });
} catch (error) {
  if (!(error instanceof BadReply)) throw error;
  endWith({ badReply: error.message });
}
