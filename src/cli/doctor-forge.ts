import type { Finding } from "../chat/platform.ts";
import { messageOf } from "../errors.ts";
import { forgeOf } from "../forge/open.ts";
import type { Settings } from "../settings.ts";
import { loadRepositories, type Repository } from "../transfer/repositories.ts";

const WAIT_MS = 20_000;
const GUIDE = "docs/pull-requests.md";

export async function checkForges(settings: Settings): Promise<Finding[]> {
  return Promise.all(loadRepositories(settings.THREADSMITH_REPOSITORIES).map(checkForge));
}

/** It only reads, so a right to write that the token lacks may show only at the first `pr`. */
async function checkForge(repository: Repository): Promise<Finding> {
  const subject = `Pull requests in ${repository.name}`;
  const forge = repository.credentialEnv ? await forgeOf(repository) : undefined;
  if (!forge) {
    const fix = `For GitHub, set \`credentialEnv\`, and for GitHub Enterprise \`api\` too (${GUIDE}).`;
    return { ok: true, subject, detail: "`pr` pushes the branch, and gives a link to it.", fix };
  }
  const fix = `Give the token in ${repository.credentialEnv} the permissions that ${GUIDE} lists.`;
  try {
    const lacking = await forge.lacking(AbortSignal.timeout(WAIT_MS));
    if (lacking.length > 0) return { ok: false, subject, detail: `The token lacks ${lacking.join(", ")}.`, fix };
    return { ok: true, subject, detail: "The token can read pull requests, issues and checks. Writing was not tried." };
  } catch (error) {
    return { ok: false, subject, detail: messageOf(error), fix };
  }
}
