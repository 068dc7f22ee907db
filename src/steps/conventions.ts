import type { FileTree } from "../files/file-tree.ts";
import { toText } from "../files/files.ts";
import { dirname, normalize } from "../files/paths.ts";
import type { Brief } from "../personas/prompt.ts";

const TITLE = "The project's own instructions, which hold where your task and form do not say otherwise";
/** At the root, or in the one folder of an uploaded package. */
const FILES = [/^AGENTS\.md$/i, /^CLAUDE\.md$/i, /^[^/]+\/AGENTS\.md$/i, /^[^/]+\/CLAUDE\.md$/i];

/** What the project's owners tell agents. */
export function conventionsIn(baseline: FileTree): string | undefined {
  const isPackage = (path: string) =>
    dirname(path) === "." || baseline.paths.every((each) => each.startsWith(`${dirname(path)}/`));
  const guides = baseline.paths.filter((path) => path.endsWith(".md"));
  const path = FILES.flatMap((name) => guides.filter((each) => name.test(each))).find(isPackage);
  if (path === undefined || baseline.mode(path) !== "link") return path && baseline.text(path);
  return baseline.text(normalize(`${dirname(path)}/${toText(baseline.bytes(path) ?? new Uint8Array())}`));
}

/** They open a brief, so that they depend on no ranking. */
export function withConventions(brief: Brief, conventions: string | undefined): Brief {
  return { ...brief, sections: [{ title: TITLE, text: conventions }, ...brief.sections] };
}
