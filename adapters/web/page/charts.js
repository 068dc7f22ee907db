import { h } from "./dom.js";
import { capital, dotted, figure, MONEY_UNIT, money } from "./labels.js";

/** @import { Spending, VersionView } from "../views.ts" */

const CHARTED_VERSIONS = 12;

/**
 * A bar for each row, so that no label has a neighbour to run into.
 * @param {string} title
 * @param {string[]} series
 * @param {{ label: string, amounts: number[], total: string }[]} rows
 */
function chart(title, series, rows) {
  const most = Math.max(1, ...rows.map(({ amounts }) => amounts.reduce((sum, amount) => sum + amount)));
  const cells = rows.flatMap(({ label, amounts, total }) => {
    const bars = amounts.map((amount, index) => {
      const name = series[index];
      const bar = h("i", { className: name, title: `${figure(amount)} ${name}`, hidden: amount === 0 });
      bar.style.flexBasis = `${(100 * amount) / most}%`;
      return bar;
    });
    return [h("span", "label", label), h("span", "track", ...bars), h("span", "amount", total)];
  });
  const legend = h("div", "legend", ...series.map((name) => h("span", "", h("i", name), name)));
  const plot = rows.length > 0 ? h("div", "rows", ...cells) : h("p", "empty", "No test has run.");
  return h("figure", "card", h("figcaption", "", title), plot, legend);
}

/** @param {Spending[]} spending */
export function tokensChart(spending) {
  const rows = spending.map(({ persona, prompt, completion, cost }) => ({
    label: capital(persona),
    amounts: [prompt, completion],
    total: dotted(figure(prompt + completion), cost !== undefined && money(cost)),
  }));
  const isPriced = spending.some(({ cost }) => cost !== undefined);
  const card = chart(`Tokens ${isPriced ? "and cost " : ""}by persona`, ["prompt", "completion"], rows);
  if (isPriced) card.append(h("p", "quiet", MONEY_UNIT));
  return card;
}

/** @param {VersionView[]} versions Newest first. */
export function testsChart(versions) {
  const rows = versions
    .slice(0, CHARTED_VERSIONS)
    .reverse()
    .map(({ number, tally: { passed, failed } = { passed: 0, failed: 0 } }) => ({
      label: `v${number}`,
      amounts: [passed, failed],
      total: passed + failed > 0 ? `${figure(passed)} of ${figure(passed + failed)}` : "–",
    }));
  return chart("Passing tests by version", ["passed", "failed"], rows.some(({ total }) => total !== "–") ? rows : []);
}
