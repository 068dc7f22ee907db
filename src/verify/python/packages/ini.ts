/** An INI file cut before each heading. Joined, the parts are the file. */
export const iniSections = (text: string) => text.split(/^(?=\[)/m);

/** The lines of one setting. */
export function iniLines(text: string, section: string, key: string): string[] {
  const body = iniSections(text).find((each) => each.startsWith(`[${section}]`)) ?? "";
  const value = new RegExp(`^${key}[ \\t]*[=:](.*(?:\\r?\\n(?:[ \\t#].*)?)*)`, "m").exec(body)?.[1] ?? "";
  return value
    .split("\n")
    .map((line) => line.replace(/(^|\s)#.*/, "").trim())
    .filter(Boolean);
}
