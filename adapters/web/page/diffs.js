import { ask } from "./api.js";
import { h, untouched } from "./dom.js";
import { fill } from "./folds.js";

/** @import { DiffView } from "../views.ts" */

/** @param {string} path */
export async function loadDiff(path) {
  /** @type {DiffView[]} */
  const files = await ask(path);
  return files.length > 0 ? files.map(fileDiff) : [h("p", "quiet", "No file changed.")];
}

/** @param {DiffView} diff */
function fileDiff({ path, added, removed, lines }) {
  const counts = [h("span", "tally good", `+${added}`), h("span", "tally bad", `−${removed}`)];
  const rows = lines.map(({ kind, number, text }) =>
    h("div", kind, h("span", "", number?.toString()), h("code", "", text)),
  );
  const body = h("div", { className: "lines", tabIndex: 0 }, ...rows);
  return h("section", "diff", h("header", "", h("span", "", path), ...counts), body);
}

/**
 * The diff of any two versions.
 * @param {string} project
 * @param {number[]} numbers Newest first.
 */
export function comparison(project, numbers) {
  /**
   * @param {string} label
   * @param {number | undefined} chosen
   */
  const choice = (label, chosen) => {
    const options = numbers.map((number) =>
      h("option", { value: String(number), defaultSelected: number === chosen }, `v${number}`),
    );
    return h("select", { ariaLabel: `${label} version` }, ...options);
  };
  const [from, to, result] = [choice("From", numbers.at(-1)), choice("To", numbers[0]), untouched(h("div", ""))];
  const form = h("form", "compare", from, "to", to, h("button", "", "Compare"));
  form.onsubmit = (event) => {
    event.preventDefault();
    fill(result, () => loadDiff(`projects/${project}/diffs/${to.value}?from=${from.value}`));
  };
  return h("section", "card", h("header", "", h("h2", "", "Any two versions"), form), result);
}
