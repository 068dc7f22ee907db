import { byId, messageOf } from "./dom.js";
import { markdown } from "./markdown.js";

const SHOWN_MS = 15_000;

const box = byId("toast", HTMLElement);
let timer = 0;
let said = "";

/** Shows a notice until it is dismissed, the next thing is done, or some seconds have passed. @param {string} text */
export function toast(text) {
  said = text;
  box.hidden = false;
  byId("toast-text", HTMLElement).replaceChildren(markdown(text));
  clearTimeout(timer);
  timer = setTimeout(dismiss, SHOWN_MS);
}

export function dismiss() {
  box.hidden = true;
}

/** Takes a notice back that is no longer true. @param {string} text */
export function withdraw(text) {
  if (said === text) dismiss();
}

/** @param {unknown} error */
export const complain = (error) => toast(messageOf(error));

byId("dismiss", HTMLElement).onclick = dismiss;
document.addEventListener("keydown", ({ key }) => key === "Escape" && dismiss());
