export const MIB = 1024 * 1024;

/** What one person may send. Anything larger is refused before it is read. */
export const LIMITS = {
  messageChars: 32_000,
  fileBytes: 8 * MIB,
  /** All the attachments of one message or form, which are held in memory. */
  attachedBytes: 32 * MIB,
  projectBytes: 256 * MIB,
  projectFiles: 20_000,
  projectLinks: 2_000,
  /** Of all the zips of one message. Generous, because what will be left out, such as node_modules, counts here. */
  zipEntries: 100_000,
  /** Folders within folders. */
  depth: 64,
} as const;

/** What one run in the sandbox may write and hand back. */
export const RUN_LIMITS = { fileBytes: 8 * MIB, bytes: 32 * MIB, files: 2_000 } as const;

/** The limit on one run, where neither a person nor the baseline's own duration sets another. */
export const USUAL_RUN_SECONDS = 60;

/** For a size that is shown beside a limit. It is exact where rounding would make the two look equal. */
export function formatOver(bytes: number, limit: number): string {
  const isAlike = bytes !== limit && formatBytes(bytes) === formatBytes(limit);
  return isAlike ? `${bytes.toLocaleString("en-US")} bytes` : formatBytes(bytes);
}

export function formatBytes(bytes: number): string {
  if (bytes >= 1024 * MIB) return `${Number((bytes / 1024 / MIB).toFixed(1))} GiB`;
  return bytes >= MIB ? `${Number((bytes / MIB).toFixed(1))} MiB` : `${Math.ceil(bytes / 1024)} KiB`;
}
