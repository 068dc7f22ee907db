import type { Sharp } from "sharp";

/** Models scale larger pictures down themselves, and charge for them first. */
const MODEL_SIDE = 1_280;
const FILM_SIDE = 640;
const MOST_PIXELS = 50_000_000;
const LAST_FRAME_MS = 1_500;

export function isPictureName(path: string): boolean {
  return /\.(png|jpe?g|webp|gif)$/i.test(path);
}

/** Strangers send these bytes, so only the four usual decoders may touch them. */
async function open(input: Uint8Array | Uint8Array[]): Promise<Sharp> {
  const { default: sharp } = await import("sharp");
  sharp.block({ operation: ["VipsForeignLoad"] });
  sharp.unblock({ operation: ["Png", "Jpeg", "Webp", "Nsgif"].map((kind) => `VipsForeignLoad${kind}Buffer`) });
  const options = { limitInputPixels: MOST_PIXELS };
  return Array.isArray(input) ? sharp(input, { ...options, join: { animated: true } }) : sharp(input, options);
}

/** An upright PNG that is small enough for a model. Undefined for bytes that are no picture. */
export async function forModel(bytes: Uint8Array): Promise<Uint8Array | undefined> {
  try {
    const fitted = (await open(bytes))
      .rotate()
      .resize(MODEL_SIDE, MODEL_SIDE, { fit: "inside", withoutEnlargement: true });
    return await fitted.flatten({ background: "white" }).png().toBuffer();
  } catch {
    return undefined;
  }
}

/** A GIF of frames, each with its time in milliseconds. One that is like the last only makes that last longer. */
export async function animate(all: { at: number; bytes: Uint8Array }[]): Promise<Uint8Array | undefined> {
  const frames = all.filter(
    ({ bytes }, index) => index === 0 || Buffer.compare(bytes, all[index - 1]?.bytes ?? bytes) !== 0,
  );
  if (!frames[0]) return undefined;
  try {
    const { width, height } = await (await open(frames[0].bytes)).metadata();
    const scale = Math.min(1, FILM_SIDE / Math.max(width, height));
    const scaled: Uint8Array[] = [];
    for (const { bytes } of frames) {
      const resized = (await open(bytes)).resize(Math.ceil(width * scale), Math.ceil(height * scale), {
        fit: "contain",
      });
      scaled.push(await resized.removeAlpha().png({ compressionLevel: 1 }).toBuffer());
    }
    const delay = frames.map(({ at }, index) => Math.min(30_000, (frames[index + 1]?.at ?? at + LAST_FRAME_MS) - at));
    return await (await open(scaled.length > 1 ? scaled : (scaled[0] as Uint8Array)))
      .gif({ delay, effort: 2, dither: 0 })
      .toBuffer();
  } catch {
    return undefined;
  }
}
