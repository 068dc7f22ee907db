import { ask } from "./api.js";
import { byId, h, messageOf } from "./dom.js";
import { markdown } from "./markdown.js";

/** @import { Offer, Started } from "../views.ts" */

const dialog = byId("dialog", HTMLDialogElement);
const form = byId("order", HTMLFormElement);
const recipe = byId("recipe", HTMLSelectElement);
const start = byId("start", HTMLButtonElement);

/** @param {string | undefined} text */
const refuse = (text) => byId("refusal", HTMLElement).replaceChildren(...(text ? [markdown(text)] : []));

/** Opens the form for a new project. */
export async function openOrder() {
  /** @type {Offer} */
  const { recipes, obstacle } = await ask("recipes");
  const chosen = recipe.value || "program";
  recipe.replaceChildren(
    ...recipes.map(({ name }) => h("option", { defaultSelected: name === "program", selected: name === chosen }, name)),
  );
  const explain = () => {
    const { description = "", needsTable } = recipes.find(({ name }) => name === recipe.value) ?? {};
    byId("about-recipe", HTMLElement).textContent = description;
    byId("about-files", HTMLElement).textContent = needsTable
      ? "with a .csv, .tsv or .xlsx table among them"
      : "or a zip, if it starts from any";
    refuse(obstacle);
  };
  form.oninput = explain;
  explain();
  start.disabled = Boolean(obstacle);
  dialog.showModal();
}

/** One with a name that is taken replaces the earlier. @param {File[]} files */
export function addToOrder(files) {
  const field = byId("files", HTMLInputElement);
  const kept = [...(field.files ?? [])].filter(({ name }) => !files.some((file) => file.name === name));
  const all = new DataTransfer();
  for (const file of [...kept, ...files]) all.items.add(file);
  field.files = all.files;
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

byId("cancel", HTMLElement).onclick = () => dialog.close();

form.onsubmit = async (event) => {
  event.preventDefault();
  if (start.ariaDisabled) return;
  start.ariaDisabled = "true";
  try {
    /** @type {Started} */
    const { id } = await ask("projects", { method: "POST", body: new FormData(form) });
    form.reset();
    dialog.close();
    location.hash = id;
  } catch (error) {
    refuse(messageOf(error));
  }
  start.ariaDisabled = null;
};
