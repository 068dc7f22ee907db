import { h } from "./dom.js";
import { Marked } from "./marked.esm.js";

/** @import { MarkedToken, Token, Tokens } from "./marked.esm.js" */
/** @import { Child } from "./dom.js" */
/** @typedef {(name: string) => string | undefined} FindPicture */

const unread = () => undefined;
/** As in a chat, a line break is one, and what looks like HTML or a link's definition is text. */
const parser = new Marked({ breaks: true, tokenizer: { html: unread, tag: unread, def: unread } });
/** @type {Record<string, string>} */
const DIFF_LINES = { "+": "added", "-": "removed", "@": "note" };

/**
 * Markdown as elements. Only the parser's tree is used, never its HTML.
 * @param {string} text
 * @param {FindPicture} [findPicture] The address of a picture that came with the text. No other is loaded.
 */
export function markdown(text, findPicture = unread) {
  try {
    return h("div", "markdown", ...nodes(parser.lexer(text), findPicture));
  } catch {
    // Quotes that are nested thousands deep overflow the stack.
    return h("div", "markdown", codeBlock(text));
  }
}

/**
 * @param {string} text
 * @param {string} [language]
 */
export function codeBlock(text, language) {
  const marked = (/** @type {string} */ line) => h("span", DIFF_LINES[line.charAt(0)] ?? "", `${line}\n`);
  const content = language === "diff" ? text.split("\n").map(marked) : [text];
  return h("pre", { className: "code", tabIndex: 0 }, h("code", "", ...content));
}

/**
 * @param {Token[]} tokens
 * @param {FindPicture} findPicture
 * @returns {Child[]}
 */
function nodes(tokens, findPicture) {
  const inner = (/** @type {{ tokens?: Token[] }} */ parent) => nodes(parent.tokens ?? [], findPicture);
  return /** @type {MarkedToken[]} */ (tokens).flatMap((token) => {
    switch (token.type) {
      case "space":
        return [];
      case "text":
        return token.tokens ? inner(token) : token.text;
      case "escape":
        return token.text;
      case "paragraph":
        return h("p", "", ...inner(token));
      case "heading":
        return h("h3", token.depth > 1 ? "minor" : "", ...inner(token));
      case "strong":
      case "em":
      case "del":
      case "blockquote":
        return h(token.type, "", ...inner(token));
      case "br":
      case "hr":
        return h(token.type, "");
      case "codespan":
        return h("code", "", token.text);
      case "code":
        return codeBlock(token.text, token.lang);
      case "checkbox":
        return token.checked ? "☑ " : "☐ ";
      case "list": {
        const items = token.items.map((item) => h("li", "", ...inner(item)));
        return token.ordered ? h("ol", { start: Number(token.start) }, ...items) : h("ul", "", ...items);
      }
      case "table":
        return table(
          token.header.map(inner),
          token.rows.map((row) => row.map(inner)),
        );
      case "link":
        return link(token, inner(token));
      case "image": {
        const src = findPicture(token.href);
        return src ? h("img", { src, alt: token.text || token.href }) : link(token, [token.text || token.href]);
      }
      default:
        return token.raw;
    }
  });
}

/**
 * Any other kind of address stays the text that it was.
 * @param {Tokens.Link | Tokens.Image} token
 * @param {Child[]} label
 */
function link({ href, raw }, label) {
  return /^https?:\/\//i.test(href)
    ? h("a", { href, title: href, target: "_blank", rel: "noreferrer" }, ...label)
    : raw;
}

/**
 * @param {Child[][]} header
 * @param {Child[][][]} rows
 */
export function table(header, rows) {
  const head = h("thead", "", h("tr", "", ...header.map((cell) => h("th", "", ...cell))));
  const body = h("tbody", "", ...rows.map((row) => h("tr", "", ...row.map((cell) => h("td", "", ...cell)))));
  return h("div", { className: "table", tabIndex: 0 }, h("table", "", head, body));
}
