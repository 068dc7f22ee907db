import type { ForgeAddress } from "./forge.ts";

/** A repository's address on the web, from its HTTP or SSH address. */
export function siteOf(url: string): string {
  const site = url.replace(/^(?:ssh:\/\/)?(?:[^@/]+@)?([^:/]+)(?::\d+(?=\/))?[:/](?!\/\/)\/?/, "https://$1/");
  return site.replace(/(\.git)?\/{0,9}$/, "");
}

/** GitHub's API for it, if it has one. */
export function apiOf({ url, api }: Pick<ForgeAddress, "url" | "api">): string | undefined {
  return (
    api?.replace(/\/$/, "") ??
    (/^https:\/\/(www\.|ssh\.)?github\.com\//i.test(siteOf(url)) ? "https://api.github.com" : undefined)
  );
}

/** The numbers of the repository's issues that a text links to. */
export function issuesIn(repository: Pick<ForgeAddress, "url" | "api">, text: string): number[] {
  if (!apiOf(repository)) return [];
  const [, ...rests] = text.toLowerCase().split(`${siteOf(repository.url).toLowerCase()}/issues/`);
  return [...new Set(rests.map((rest) => Number(/^\d{1,9}(?!\w)/.exec(rest)?.[0])).filter(Boolean))];
}
