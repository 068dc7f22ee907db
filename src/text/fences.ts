/** A line that opens or closes a Markdown code block. */
export interface Fence {
  /** Its backticks or tildes. */
  mark: string;
  /** What follows them, such as a language. */
  info: string;
}

export interface ScannedLine {
  line: string;
  role: "prose" | "opens" | "code" | "closes";
}

const FENCE = /^\s*(`{3,}(?=[^`]*$)|~{3,}(?!~))(.*)$/s;

export function fenceOn(line: string): Fence | undefined {
  const [, mark, info = ""] = FENCE.exec(line) ?? [];
  return mark ? { mark, info: info.trim() } : undefined;
}

/** The block that is open after this line. */
export function fenceAfter(line: string, open: Fence | undefined): Fence | undefined {
  const fence = fenceOn(line);
  if (!open) return fence;
  return fence?.mark.startsWith(open.mark) && fence.info === "" ? undefined : open;
}

export function scanFences(markdown: string): ScannedLine[] {
  let open: Fence | undefined;
  return markdown.split("\n").map((line) => {
    const before = open;
    open = fenceAfter(line, open);
    if (before) return { line, role: open ? "code" : "closes" };
    return { line, role: open ? "opens" : "prose" };
  });
}

/** Each block, and each span between backticks. */
export function codeIn(markdown: string): string[] {
  const pieces: string[][] = [];
  for (const { line, role } of scanFences(markdown)) {
    if (role === "opens") pieces.push([]);
    else if (role === "code") pieces.at(-1)?.push(line);
    else if (role === "prose") for (const [, span = ""] of line.matchAll(/`([^`]+)`/g)) pieces.push([span]);
  }
  return pieces.map((lines) => lines.join("\n"));
}

/** For text that is still being written, so that what follows it is not taken for code. */
export function closeFence(markdown: string): string {
  const open = markdown.split("\n").reduce<Fence | undefined>((fence, line) => fenceAfter(line, fence), undefined);
  return open ? `${markdown}\n${open.mark}` : markdown;
}

/** A file as models read and write it: its path alone on a line, then a fence longer than any inside it. */
export function fenceFile(path: string, text: string): string {
  let fence = "```";
  for (const [run] of text.matchAll(/`{3,}/g)) {
    if (run.length >= fence.length) fence = `${run}\``;
  }
  const lineEnd = text === "" || text.endsWith("\n") ? "" : "\n";
  return `${path}\n${fence}\n${text}${lineEnd}${fence}\n\n`;
}
