import { attach } from "./composer.js";
import { byId } from "./dom.js";
import { addToOrder } from "./order.js";
import { toast } from "./toast.js";

/** @import { ProjectView } from "../views.ts" */

/**
 * Takes files that are dropped anywhere, since the browser would leave the page to open them.
 * @param {() => ProjectView | undefined} shown
 */
export function takeDrops(shown) {
  document.ondragover = (event) => {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
  };
  document.ondrop = (event) => {
    const files = [...(event.dataTransfer?.files ?? [])];
    if (files.length === 0) return;
    event.preventDefault();
    const project = shown();
    if (byId("dialog", HTMLDialogElement).open) return addToOrder(files);
    if (!project) return toast("Open a project, or press **New project**, and drop the files there.");
    if (project.platform !== "web") return toast(`Send files in this project's own thread (${project.platform}).`);
    attach(files);
    if (!byId("thread", HTMLElement).checkVisibility()) location.hash = `${project.id}/thread`;
  };
}
