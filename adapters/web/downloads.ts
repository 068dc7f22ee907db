import { posix } from "node:path";

/** The only files that a browser may display. SVG is not among them, since it can hold a script. */
const PICTURE_TYPES = new Map([
  [".png", "image/png"],
  [".jpg", "image/jpeg"],
  [".jpeg", "image/jpeg"],
  [".gif", "image/gif"],
  [".webp", "image/webp"],
]);

export function pictureType(path: string): string | undefined {
  return PICTURE_TYPES.get(posix.extname(path).toLowerCase());
}

/** A picture to display, or else a download. */
export function fileResponse(path: string, bytes: Uint8Array): Response {
  const type = pictureType(path);
  if (type) return new Response(bytes, { headers: { "content-type": type } });
  const disposition = `attachment; filename*=UTF-8''${encodeURIComponent(posix.basename(path)).replaceAll("'", "%27")}`;
  return new Response(bytes, {
    headers: { "content-type": "application/octet-stream", "content-disposition": disposition },
  });
}
