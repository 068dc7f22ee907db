import { forModel } from "../files/pictures.ts";
import type { Picture } from "../personas/prompt.ts";
import { currentEvidence } from "../project/head.ts";
import type { FileRef } from "../project/schema.ts";
import { code } from "../text/markdown.ts";
import type { StepContext } from "./context.ts";

const MOST = { managers: 3, programs: 2 };
const OWN: Record<string, string> = {
  "phone.png": "at a phone's width",
  "page.png": "in a browser",
  "window.png": "in its window",
};

async function scaled(
  { contents, notice, head }: StepContext,
  files: FileRef[],
  captionOf: (path: string) => string,
): Promise<Picture[]> {
  const pictures: Picture[] = [];
  for (const { path, hash, isPicture } of files) {
    const png = await forModel(await contents.bytes(hash));
    if (png) pictures.push({ png, caption: captionOf(path) });
    else if (isPicture && head.hasNewPictures)
      notice(`${code(path)} cannot be read as a picture, so nobody has seen it.`);
  }
  return pictures;
}

/** The manager's latest pictures. `withProgram` puts those of the current version before them. */
export async function picturesFor(context: StepContext, withProgram: boolean): Promise<Picture[]> {
  const { head } = context;
  const outputs = withProgram ? (currentEvidence(head)?.outputs.filter(({ path }) => path.endsWith(".png")) ?? []) : [];
  return [
    ...(await scaled(
      context,
      outputs.slice(0, MOST.programs),
      (path) => `version ${head.version?.number}, ${OWN[path] ?? path}`,
    )),
    ...(await scaled(
      context,
      head.pictures.slice(-MOST.managers),
      (path) =>
        `${path}, from the manager. It is in the project's folder, and is delivered only if the program names it`,
    )),
  ];
}
