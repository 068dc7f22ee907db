import { Refusal } from "../../errors.ts";
import { issuesIn } from "../../forge/links.ts";
import { forgeOf } from "../../forge/open.ts";
import { quote, within } from "../../project/quoted.ts";
import { maskSecrets } from "../../secrets/mask.ts";
import { code, count, paragraphs, shorten } from "../../text/markdown.ts";
import type { Repository } from "../../transfer/repositories.ts";
import type { RouterDeps } from "./deps.ts";
import type { Material } from "./material.ts";

const ISSUE_CHARS = 12_000;
const MOST_ISSUES = 3;
const FORGE_WAIT_MS = 20_000;

/** The issues of this repository that the texts link to. One that cannot be read is named, and stops nothing. */
export async function readIssues(
  { secrets }: RouterDeps,
  repository: Repository | undefined,
  texts: string[],
): Promise<Material & { title?: string }> {
  const material: Material & { title?: string } = { quoted: [], notices: [] };
  const numbers = repository ? issuesIn(repository, texts.join("\n")) : [];
  const forge = repository && numbers.length > 0 ? await forgeOf(repository) : undefined;
  if (!forge) return material;
  for (const number of numbers.slice(0, MOST_ISSUES)) {
    try {
      const { title, url, passages } = await forge.issue(number, AbortSignal.timeout(FORGE_WAIT_MS));
      const all = passages.map(({ author, text }, index) =>
        quote(`${author} ${index === 0 ? "opened it" : "commented"}`, maskSecrets(text, secrets), 6_000),
      );
      const kept = within(all, ISSUE_CHARS);
      const heading = maskSecrets(title, secrets);
      material.title ??= heading;
      material.quoted.push(paragraphs(quote(`The issue ${url}`, heading), ...kept));
      const comments =
        kept.length < all.length
          ? `the last ${kept.length - 1} of its ${count(all.length - 1, "comment")}`
          : count(all.length - 1, "comment");
      material.notices.push(`📖 I read issue ${number}, ${code(shorten(heading, 100))}, with ${comments}.`);
    } catch (error) {
      material.notices.push(
        `I could not read issue ${number}, so paste what matters in it. ${error instanceof Refusal ? error.message : "It took too long."}`,
      );
    }
  }
  if (numbers.length > MOST_ISSUES) material.notices.push(`I read at most ${MOST_ISSUES} issues at a time.`);
  return material;
}
