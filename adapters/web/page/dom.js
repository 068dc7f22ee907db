/** @typedef {Node | string | false | undefined} Child */

/**
 * Builds an element. A string becomes a text node, which is what keeps a project's text from being markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties Or just its classes.
 * @param {Child[]} children
 */
export function h(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? properties && { className: properties } : properties);
  element.append(...children.flatMap((child) => child || []));
  return element;
}

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
export function byId(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`The page has no ${kind.name} #${id}.`);
  return element;
}

/** @type {WeakMap<Node, string>} */
const keys = new WeakMap();
/** @type {WeakMap<Node, string>} */
const drawnFrom = new WeakMap();
/** @type {WeakSet<Node>} */
const selfFilling = new WeakSet();

/**
 * Tells an element from its siblings across redraws. It keeps its first handlers, so the key holds all that they use.
 * @template {HTMLElement} Kind
 * @param {string} key
 * @param {Kind} element
 */
export function keyed(key, element) {
  keys.set(element, key);
  return element;
}

/**
 * Marks an element that gets its content later, and that a redraw leaves alone.
 * @template {HTMLElement} Kind
 * @param {Kind} element
 */
export function untouched(element) {
  selfFilling.add(element);
  return element;
}

/**
 * An element: its key, the data that it is drawn from, and how.
 * @typedef {[key: string, data: unknown, draw: () => HTMLElement]} Part
 */

/**
 * Redraws the children whose data changed. It changes them in place, so that they stay open, focused and scrolled.
 * @param {HTMLElement} parent
 * @param {Part[]} parts
 */
export function update(parent, parts) {
  const old = new Map([...parent.children].map((child) => [keys.get(child), child]));
  const children = parts.map(([key, data, draw]) => {
    const [known, source] = [old.get(key), JSON.stringify(data)];
    const child = known && drawnFrom.get(known) === source ? known : patch(known, keyed(key, draw()));
    drawnFrom.set(child, source);
    return child;
  });
  place(parent, children);
}

/**
 * As `update`, for children that are cheap to draw.
 * @param {HTMLElement} parent
 * @param {Child[]} children
 */
export function redraw(parent, ...children) {
  patchChildren(parent, h("div", "", ...children));
}

/**
 * @param {Node | undefined} old
 * @param {Node} fresh
 */
function patch(old, fresh) {
  if (old?.nodeName !== fresh.nodeName) return fresh;
  if (!(old instanceof HTMLElement && fresh instanceof HTMLElement)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return old;
  }
  if (selfFilling.has(old)) return old;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    // The page's policy forbids the attribute, but not the property.
    else if (name === "style") old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  patchChildren(old, fresh);
  return old;
}

/**
 * @param {HTMLElement} old
 * @param {HTMLElement} fresh
 */
function patchChildren(old, fresh) {
  /** @param {Node} node */
  const kindOf = (node) => `${node.nodeName} ${selfFilling.has(node)} ${keys.get(node) ?? ""}`;
  const spare = Map.groupBy(old.childNodes, kindOf);
  place(
    old,
    [...fresh.childNodes].map((child) => patch(spare.get(kindOf(child))?.shift(), child)),
  );
}

/**
 * If what has the focus goes, that passes to what held it, and not to the top of the page.
 * @param {HTMLElement} parent
 * @param {Node[]} children
 */
function place(parent, children) {
  const hadFocus = parent.contains(document.activeElement);
  const wanted = new Set(children);
  for (const child of [...parent.childNodes]) if (!wanted.has(child)) child.remove();
  for (const [index, child] of children.entries()) {
    if (parent.childNodes[index] !== child) parent.insertBefore(child, parent.childNodes[index] ?? null);
  }
  const holder = hadFocus && !parent.contains(document.activeElement) && parent.closest("[tabindex]");
  if (holder instanceof HTMLElement) holder.focus({ preventScroll: true });
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
