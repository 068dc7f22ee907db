import { ask } from "./api.js";
import { h, untouched } from "./dom.js";
import { fill } from "./folds.js";

/** @import { ProjectView } from "../views.ts" */
/** @import { Part } from "./dom.js" */

/** The app has an origin of its own, so it cannot read this page. Nor may it lead this tab elsewhere. */
const ALLOWED = ["scripts", "same-origin", "forms", "modals", "pointer-lock", "downloads"];

const ENDED = "The preview has ended. Reload starts it again.";

/** The card that was drawn last, which fills itself. @type {{ of: string, follow(isOpen: boolean): void } | undefined} */
let shown;

/** The running app, which starts anew with each version. @param {ProjectView} project @returns {Part[]} */
export function previewParts({ id, version, hasPreview }) {
  if (shown?.of === `${id} ${version}`) shown.follow(hasPreview);
  return [[`preview ${version}`, "", () => preview(id, version)]];
}

/**
 * @param {string} id
 * @param {number | undefined} version
 */
function preview(id, version) {
  const outside = h("a", { target: "_blank", rel: "noreferrer", hidden: true }, "New tab");
  const body = h("div", "frame", h("p", "empty", "The app is starting…"));
  const ended = h("p", "empty", ENDED);
  const load = () =>
    fill(body, async () => {
      /** @type {{ url: string }} */
      const { url } = await ask(`projects/${id}/preview`, { method: "POST" });
      Object.assign(outside, { href: url, hidden: false });
      const frame = h("iframe", { title: `Version ${version}, running`, src: url });
      frame.sandbox.add(...ALLOWED.map((kind) => `allow-${kind}`));
      return [frame];
    });
  const follow = (/** @type {boolean} */ isOpen) => {
    if (isOpen && ended.isConnected) load();
    if (isOpen || outside.hidden) return;
    outside.hidden = true;
    body.replaceChildren(ended);
  };
  shown = { of: `${id} ${version}`, follow };
  load();
  const header = h("header", "", h("h2", "", `Version ${version}`), outside, h("button", { onclick: load }, "Reload"));
  return untouched(h("section", "card preview", header, body));
}
