import { addressOf } from "./api.js";
import { h, keyed } from "./dom.js";
import { fileText, lazyFold } from "./folds.js";
import { time } from "./labels.js";
import { markdown } from "./markdown.js";

/** @import { PostView } from "../views.ts" */
/** @typedef {Pick<PostView, "from" | "name" | "text"> & Partial<PostView>} Said */

/**
 * One message of the thread.
 * @param {Said} post
 * @param {HTMLElement[]} [buttons]
 */
export function postCard({ from, name, at, text, files = [], link }, buttons = []) {
  /** A report names its chart `chart.png`, and the post `chart_v2.png`. @param {string} wanted */
  const findPicture = (wanted) => {
    const named = files.find(({ name }) => [name, name.replace(/_v\d+\./, ".")].includes(wanted.replace(/^.*\//, "")));
    return named?.isPicture && named.path ? addressOf(named.path) : undefined;
  };
  const isCommand = from === "operator" && /^[!/]/.test(text);
  const pictures = files.flatMap(({ name, path, isPicture }) => (path && isPicture ? picture(name, path) : []));
  const others = files.filter(({ path, isPicture }) => !(path && isPicture));
  return h(
    "article",
    { className: `post ${from}`, tabIndex: -1 },
    h("header", "", h("h2", "", name), at !== undefined && time(at)),
    isCommand ? h("pre", "", text) : markdown(text, findPicture),
    pictures.length > 0 && keyed("pictures", h("div", "outputs", ...pictures)),
    others.length > 0 && h("ul", "files", ...others.map((file) => fileRow(file, findPicture))),
    link && h("a", { className: "onward", href: `#${link.id}` }, `Open ${link.name}`),
    buttons.length > 0 && keyed("buttons", h("div", "buttons", ...buttons)),
  );
}

/**
 * @param {string} name
 * @param {string} path
 */
function picture(name, path) {
  return h("a", { href: addressOf(path), target: "_blank" }, h("img", { src: addressOf(path), alt: name }));
}

/**
 * @param {PostView["files"][number]} file
 * @param {(name: string) => string | undefined} findPicture
 */
function fileRow({ name, size, path }, findPicture) {
  const title = [name, " ", h("span", "quiet", size)];
  if (!path) return h("li", "", h("p", "", ...title));
  const draw = name.endsWith(".md") ? (/** @type {string} */ text) => markdown(text, findPicture) : undefined;
  return h(
    "li",
    "",
    name.endsWith(".zip") ? h("p", "", ...title) : lazyFold(path, title, () => fileText(path, draw)),
    h("a", { href: addressOf(path), download: "", ariaLabel: `Download ${name}` }, "Download"),
  );
}
