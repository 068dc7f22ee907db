import { ask, Refused, SILENT } from "./api.js";
import { showComposer } from "./composer.js";
import { byId, h, messageOf, redraw } from "./dom.js";
import { takeDrops } from "./drops.js";
import { search, showList } from "./list.js";
import { follow, unfollow } from "./live.js";
import { markdown } from "./markdown.js";
import { openOrder } from "./order.js";
import { showProject, wide } from "./project.js";
import { readThread, showThread } from "./thread.js";
import { complain, dismiss, withdraw } from "./toast.js";
import { adoptToken, askOtherTabs, keepToken, shareToken, tellOtherTabs, token } from "./token.js";

/** @import { ConversationView, Offer, Overview, ProjectView } from "../views.ts" */
/** @typedef {{ project: ProjectView, thread: ConversationView } | { vacancy: string }} Chosen */

const WELCOME = "Projects from Discord, Slack, the terminal and this page appear here as they are built.";

const main = byId("project", HTMLElement);
const signIn = byId("sign-in", HTMLFormElement);
const tokenField = byId("token", HTMLInputElement);

/** The last that the server said. @type {{ offer: Offer, overview: Overview, chosen: Chosen, id?: string } | undefined} */
let known;
/** What is shown while the address names no project. It stays, whatever is started or searched for. */
let firstSeen = "";
let wantsFocus = false;

function address() {
  const [id = "", view = ""] = location.hash.slice(1).split("/");
  return { id, view };
}

async function load() {
  /** @type {[Offer, Overview]} */
  const [offer, overview] = await Promise.all([
    known?.offer ?? ask("recipes"),
    ask(`projects?search=${encodeURIComponent(search.value)}`),
  ]);
  firstSeen ||= overview.projects[0]?.id ?? "";
  const id = address().id || firstSeen;
  const chosen = id ? await loadProject(encodeURIComponent(id)) : { vacancy: WELCOME };
  if (!known) tellOtherTabs();
  known = { offer, overview, chosen, id };
}

/** @param {string} id @returns {Promise<Chosen>} */
async function loadProject(id) {
  try {
    /** @type {[ProjectView, ConversationView]} */
    const [project, thread] = await Promise.all([ask(`projects/${id}`), readThread(id)]);
    return { project, thread };
  } catch (error) {
    if (!(error instanceof Refused) || [0, 401].includes(error.status)) throw error;
    if (id === firstSeen && address().id) firstSeen = "";
    return { vacancy: error.message };
  }
}

/** @param {string} [fault] Why what is known may be out of date. */
async function draw(fault) {
  const isOnline = !fault;
  const offline = byId("offline", HTMLElement);
  if (isOnline && offline.textContent) withdraw(SILENT);
  redraw(offline, fault);
  const link = isOnline
    ? { className: "badge good", textContent: "live" }
    : { className: "badge bad", textContent: "offline" };
  Object.assign(byId("link", HTMLElement), link);
  if (!known) return;
  const { offer, overview, chosen, id } = known;
  showOnly("project" in chosen ? "shown" : "vacant");
  document.body.className = address().id ? "chosen" : "";
  document.title = "project" in chosen ? `${chosen.project.name} · Threadsmith` : "Threadsmith";
  showList(overview, id, isOnline);
  if (wantsFocus) (address().id ? main : byId("projects", HTMLElement)).focus();
  wantsFocus = false;
  if ("vacancy" in chosen) {
    const back = h("a", { href: "#", className: "back" }, "← All projects");
    return redraw(byId("vacant", HTMLElement), h("h1", "", "Threadsmith"), markdown(chosen.vacancy), back);
  }
  showComposer(chosen.project.id, offer);
  showThread(chosen.project, chosen.thread, isOnline);
  await showProject(chosen.project, address().view, isOnline);
}

/** @param {"sign-in" | "vacant" | "shown"} wanted */
function showOnly(wanted) {
  for (const id of ["sign-in", "vacant", "shown"]) byId(id, HTMLElement).hidden = id !== wanted;
  if (wanted !== "shown") byId("to-reply", HTMLElement).hidden = true;
}

function signOut() {
  const isNews = signIn.hidden;
  known = undefined;
  unfollow();
  showOnly("sign-in");
  document.body.className = "signed-out";
  redraw(byId("offline", HTMLElement));
  redraw(byId("wrong-token", HTMLElement), token() && "That token is wrong or out of date.");
  tokenField.focus();
  if (isNews) askOtherTabs();
}

let drawing = Promise.resolve();
let isQueued = false;

/** Draws one at a time, so that an old answer never replaces a newer one. */
function refresh() {
  if (isQueued) return;
  isQueued = true;
  drawing = drawing.then(async () => {
    isQueued = false;
    try {
      await load();
      await draw();
    } catch (error) {
      if (error instanceof Refused && error.status === 401) signOut();
      else await draw(messageOf(error));
    }
  });
}

function connect() {
  if (!token()) return signOut();
  refresh();
  follow(refresh, () => draw(SILENT));
}

adoptToken();
shareToken(() => known !== undefined, connect);
connect();
document.onvisibilitychange = connect;
window.onhashchange = ({ oldURL }) => {
  dismiss();
  if (adoptToken()) return connect();
  wantsFocus =
    new URL(oldURL).hash.slice(1).split("/")[0] !== address().id && !document.activeElement?.closest("#tabs");
  refresh();
};
takeDrops(() => (known && "project" in known.chosen ? known.chosen.project : undefined));
wide.onchange = refresh;
search.oninput = refresh;
signIn.onsubmit = (event) => {
  event.preventDefault();
  keepToken(tokenField.value);
  signIn.reset();
  connect();
};
byId("new", HTMLElement).onclick = () => openOrder().catch(complain);
// The address holds the project, so these links must not change it.
byId("skips", HTMLElement).onclick = (event) => {
  event.preventDefault();
  if (event.target instanceof HTMLAnchorElement) byId(event.target.hash.slice(1), HTMLElement).focus();
};
