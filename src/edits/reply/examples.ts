import { grammarOf } from "../../syntax/grammars.ts";
import { isComment, type Lines, nonBlank } from "../lines.ts";

export const SHELL_TAGS = /^(sh|bash|zsh|shell|console|cmd|bat|powershell|ps1|terminal|output|pycon|log)$/;
const COMMAND =
  /^(\$ |>>> |Traceback |\.\/|(python3?|pip3?|pytest|node|npm|npx|go|cargo|javac?|mvn|cd|git|sudo)( [^=:(]|$))/;
const DEFINITION =
  /^\s*(?:(?:export|default|pub|public|private|protected|static|final|abstract|async) )*(?:def|class|function|func|fn|struct|enum|interface|impl|trait) +(?:\([^)]*\) )?(\w+)/;

export function definedNames(lines: Lines): string[] {
  return lines.flatMap((line) => DEFINITION.exec(line.slice(0, 300))?.[1] ?? []);
}

/** A command or a transcript, which is no file even when a source file's name stands above it. */
export function isTranscript(tag: string, lines: Lines, path = ""): boolean {
  if (path && !grammarOf(path)) return false;
  const first = lines.find((line) => line.trim() && !isComment(line)) ?? "";
  return SHELL_TAGS.test(tag) || /^(>>> |\$ )/.test(first) || (tag === "" && COMMAND.test(first));
}

/** A few commands that run, or act on, the file that they might be taken for. */
export function runsCommand(lines: Lines, path = ""): boolean {
  const commands = nonBlank(lines).filter((line) => !isComment(line));
  const actsOnIt = (line: string) => path !== "" && !grammarOf(path) && line.includes(path);
  return commands.length <= 4 && commands.some((line) => COMMAND.test(line) || actsOnIt(line));
}

/** A part of the file, copied to talk about it. */
export function isQuotation(lines: Lines, old: Lines): boolean {
  const flat = (text: Lines) =>
    `\n${nonBlank(text)
      .join("\n")
      .replace(/^[ \t]+/gm, "")}\n`;
  const [part, whole] = [flat(lines), flat(old)];
  return part !== whole && whole.includes(part);
}

export function importsFrom(lines: Lines, path: string): boolean {
  const stem = path.replace(/^.*\//, "").replace(/\.\w+$/, "");
  const imported = /^(?:from|import) ([\w.]+)(?: import |$)|(?:from |require\()["']\.\/([\w-]+)(?:\.[jt]s)?["']/;
  return lines.some((line) => imported.exec(line)?.slice(1).includes(stem));
}
