import { z } from "zod";
import { type Files, type NamedFile, toText } from "../../files/files.ts";
import { jsonIn } from "../../text/json.ts";

export const VISIT = 'node "$RUNNER/browser/harness/visit.mjs" "$@"';
/** The name under which a page that was made one file comes out. */
export const ALONE = "alone.html";

/** What harness/visit.mjs found, or a window's `play`. */
const Visit = z.object({
  /** Whether it answered over HTTP, and whether it ended well without listening. */
  serves: z.boolean().optional(),
  isOver: z.boolean().optional(),
  faults: z.array(z.string()),
  /** What an app with no page at its root said there. */
  answer: z.string().optional(),
  /** The names of each button on the first page. */
  buttons: z.array(z.array(z.string())).optional(),
  failedStep: z.string().nullish(),
});

export function visitIn(out: Files): z.infer<typeof Visit> | undefined {
  return jsonIn(toText(out.get("visit.json") ?? new Uint8Array()) ?? "", Visit);
}

export function portraitsIn(out: Files): NamedFile[] {
  return ["page.png", "phone.png"].flatMap((name) =>
    out.has(name) ? [{ name, bytes: out.get(name) as Uint8Array }] : [],
  );
}

export const FRAME = /^frame-(\d+)\.\w+$/;

/** In order, each with its time in milliseconds. */
export function framesIn(out: Files): { at: number; bytes: Uint8Array }[] {
  const frames = [...out].flatMap(([name, bytes]) =>
    FRAME.test(name) ? [{ at: Number(FRAME.exec(name)?.[1]), bytes }] : [],
  );
  return frames.sort((a, b) => a.at - b.at);
}
