import type { Forge, ForgeAddress } from "./forge.ts";
import { apiOf } from "./links.ts";

/** Undefined for a host whose API is not known. Another forge is another line here. */
export async function forgeOf(repository: ForgeAddress): Promise<Forge | undefined> {
  const api = apiOf(repository);
  return api === undefined ? undefined : (await import("./github/github.ts")).github(repository, api);
}
