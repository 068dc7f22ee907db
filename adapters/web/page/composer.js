import { byId, h, keyed, redraw } from "./dom.js";
import { send } from "./thread.js";
import { complain } from "./toast.js";

/** @import { Offer } from "../views.ts" */
/** @typedef {{ project: string, text: string, files: File[] }} Unsent */

const form = byId("composer", HTMLFormElement);
const field = byId("reply", HTMLTextAreaElement);
const picker = byId("picker", HTMLInputElement);
/** A phone's keyboard has no Shift+Enter, so there Enter makes a new line. */
const touch = matchMedia("(pointer: coarse)");
const narrow = matchMedia("(max-width: 480px)");

/** What is being written to each project. @type {Map<string, Unsent>} */
const unsent = new Map();
/** @type {Unsent} */
let current = { project: "", text: "", files: [] };
/** @type {Offer} */
let offer = { recipes: [], commands: [] };

/**
 * @param {string} project
 * @param {Offer} offered
 */
export function showComposer(project, offered) {
  offer = offered;
  current = unsent.get(project) ?? { project, text: sessionStorage.getItem(`unsent ${project}`) ?? "", files: [] };
  unsent.set(project, current);
  draw();
}

function draw() {
  if (field.value !== current.text) field.value = current.text;
  field.placeholder = offer.obstacle ?? (narrow.matches ? "Reply, /cmd, !cmd" : "Reply, /command or !command");
  field.disabled = Boolean(offer.obstacle);
  byId("attach", HTMLButtonElement).disabled = field.disabled;
  byId("send", HTMLButtonElement).disabled = field.disabled;
  redraw(byId("commands", HTMLElement), ...suggestions());
  redraw(byId("attached", HTMLElement), ...current.files.map(chip));
}

/** The commands that begin as the text does. Once one is chosen, its usage stays in sight. */
function suggestions() {
  const [, mark, typed = "", space] = /^([!/])(\w*)(\s|$)/.exec(current.text.toLowerCase()) ?? [];
  const fitting = offer.commands.filter(({ name }) => mark && (space ? name === typed : name.startsWith(typed)));
  return fitting.map(({ name, usage, summary }) => {
    const onclick = () => {
      current.text = current.text.replace(/^(.)\w*\s?/, `$1${name} `);
      draw();
      field.focus();
    };
    const label = [h("code", "", `${mark}${name} ${usage}`), h("span", "quiet", summary)];
    return keyed(name, h("li", "", h("button", { type: "button", onclick }, ...label)));
  });
}

/** @param {File} file */
function chip({ name }) {
  const onclick = () => {
    current.files = current.files.filter((file) => file.name !== name);
    draw();
    field.focus();
  };
  return keyed(name, h("li", "", h("button", { type: "button", ariaLabel: `Remove ${name}`, onclick }, `${name} ✕`)));
}

/** One with a name that is taken replaces the earlier. @param {File[]} files */
export function attach(files) {
  current.files = [...current.files.filter(({ name }) => !files.some((file) => file.name === name)), ...files];
  draw();
}

form.onsubmit = async (event) => {
  event.preventDefault();
  const message = current;
  const { project, text, files } = message;
  if (!text.trim() && files.length === 0) return;
  const body = new FormData();
  body.set("text", text);
  for (const file of files) body.append("files", file);
  Object.assign(message, { text: "", files: [] });
  draw();
  await send(project, body).catch((error) => {
    // Nothing that was written is lost, before or since.
    message.text = [text, message.text].filter(Boolean).join("\n");
    message.files.unshift(...files);
    complain(error);
  });
  draw();
};
field.oninput = () => {
  current.text = field.value;
  draw();
};
field.onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || touch.matches) return;
  event.preventDefault();
  form.requestSubmit();
};
field.onpaste = ({ clipboardData }) => {
  // Every pasted picture has the same name.
  const numbered = (/** @type {File} */ file, /** @type {number} */ index) =>
    current.files.some(({ name }) => name === file.name)
      ? new File([file], file.name.replace(/(\.\w+)?$/, `-${current.files.length + index + 1}$1`))
      : file;
  attach([...(clipboardData?.files ?? [])].map(numbered));
};
byId("attach", HTMLElement).onclick = () => picker.click();
picker.onchange = () => {
  attach([...(picker.files ?? [])]);
  picker.value = "";
};
// The tab keeps the text over a reload. It has no room for files.
for (const leaving of ["pagehide", "visibilitychange"]) {
  addEventListener(leaving, () => {
    for (const { project, text } of unsent.values()) sessionStorage.setItem(`unsent ${project}`, text);
  });
}
