import { request } from "./api.js";
import { h, keyed, messageOf, untouched } from "./dom.js";
import { codeBlock } from "./markdown.js";

/** @import { Child } from "./dom.js" */

const SHOWN_CHARS = 200_000;

/**
 * @param {string} title
 * @param {Child} content
 */
export function fold(title, content, open = false) {
  return keyed(title, h("details", { open }, h("summary", "", title), content));
}

/**
 * A fold whose content is fetched when it is opened.
 * @param {string} key What it fetches.
 * @param {Child[]} title
 * @param {() => Promise<Node[]>} load
 */
export function lazyFold(key, title, load, open = false) {
  const body = untouched(h("div", ""));
  const details = h("details", { open }, h("summary", "", ...title), body);
  let isLoaded = false;
  details.ontoggle = async () => {
    if (details.open && !isLoaded) isLoaded = await fill(body, load);
  };
  return keyed(key, details);
}

/**
 * False if it has to show a failure instead.
 * @param {Element} body
 * @param {() => Promise<Node[]>} load
 */
export async function fill(body, load) {
  try {
    body.replaceChildren(...(await load()));
    return true;
  } catch (error) {
    body.replaceChildren(h("p", "notice bad", messageOf(error)));
    return false;
  }
}

/**
 * A stored file, if it is text.
 * @param {string} path
 * @param {(text: string) => Node} [draw]
 */
export async function fileText(path, draw = codeBlock) {
  const text = await (await request(path)).text();
  if (text.includes("\0")) return [h("p", "quiet", "This file is not text. Download it to open it.")];
  const rest = text.length > SHOWN_CHARS ? [h("p", "quiet", "The download has the rest.")] : [];
  return [draw(text.slice(0, SHOWN_CHARS).trimEnd()), ...rest];
}
