const NAMED = 8;

/** For the Coder, about tests that lie in the program's own files. Undefined if none was lost. */
export function lostMessage(labels: string[]): string | undefined {
  const lost = [...new Set(labels)];
  if (lost.length === 0) return undefined;
  const named = lost.slice(0, NAMED).join(", ") + (lost.length > NAMED ? ` and ${lost.length - NAMED} more` : "");
  return `Existing tests were changed or removed: ${named}. Put them back as they were. They may change only if the plan lists their file under "Tests to change".`;
}
