// How this process was started, so that advice fits the person who reads it.

const LOOPBACK = /^(localhost|127\.[\d.]+|\[?::1\]?)$/;
/** A container's name for the machine that it runs on. compose.yaml defines it. */
const HOST = "host.docker.internal";

/** compose.yaml says so. */
export function isInContainer(env = process.env): boolean {
  return env.STARTED_BY === "compose";
}

/** A subcommand as this person would type it, in backticks. */
export function typed(words: string, env = process.env): string {
  if (["start", "demo"].includes(env.npm_lifecycle_event ?? "")) {
    // PowerShell may drop the -- after a plain `npm`.
    const npm = process.platform === "win32" ? "npm.cmd" : "npm";
    return `\`${npm} start${words === "start" ? "" : ` -- ${words}`}\``;
  }
  if (!isInContainer(env)) return `\`threadsmith ${words}\``;
  // A restart would not read the host's .env again, and a plain `up` does not notice what `setup` saved.
  return words === "start" ? "`docker compose up -d --force-recreate`" : `\`docker compose run --rm bot ${words}\``;
}

/** In a container, the host's counterpart of an address on loopback. */
export function onHost(address: string, env = process.env): string | undefined {
  const url = isInContainer(env) && URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !LOOPBACK.test(url.hostname)) return undefined;
  url.hostname = HOST;
  return url.href;
}
