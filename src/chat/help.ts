import { lines, paragraphs } from "../text/markdown.ts";
import { COMMAND_NAMES, COMMANDS } from "./commands.ts";
import type { PlatformName } from "./platform.ts";

const SPELLING: Partial<Record<PlatformName, string>> = {
  slack: "In a channel, use `/newproject`, `/resume`, `/next` and `/threadsmith COMMAND`.",
  terminal: "`/attach PATH` sends a file or folder with your next line, `/1` presses a button, and `/quit` leaves.",
};

export function help(platform: PlatformName): string {
  const prefix = platform === "slack" ? "!" : "/";
  return paragraphs(
    "I turn a thread into tested software. Agree a plan, then advance or reply with feedback. Start a reply with `planner:`, `coder:`, `tester:` or `reviewer:` to pick who hears it, or `!aside` for nobody.",
    lines(
      ...COMMAND_NAMES.map(
        (name) => `- \`${`${prefix}${name} ${COMMANDS[name].usage}`.trim()}\` ${COMMANDS[name].summary}`,
      ),
    ),
    SPELLING[platform],
  );
}
