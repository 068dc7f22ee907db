import { ask } from "./api.js";
import { byId, h, keyed, update } from "./dom.js";
import { postCard } from "./post.js";
import { complain, dismiss } from "./toast.js";

/** @import { ButtonView, ConversationView, ProjectView, Received } from "../views.ts" */
/** @import { Part } from "./dom.js" */
/** @import { Said } from "./post.js" */

/** A press moves the thread, and the second half of a double click must not hit what then lies under the pointer. */
const REST_MS = 800;
const NEAR_THE_END_PX = 60;
/** @type {ConversationView} */
const UNREAD = { posts: [], next: 0, stamp: 0, buttons: [] };

const scroller = byId("scroller", HTMLElement);
const log = byId("log", HTMLElement);

/** @type {{ project: ProjectView, thread: ConversationView, isOnline: boolean } | undefined} */
let shown;
let isFollowing = true;
let resting = 0;
/** One at a time, so that a short message does not overtake an upload. @type {Promise<unknown>} */
let sending = Promise.resolve();

/** The whole thread, of which only what is new is fetched. @param {string} id @returns {Promise<ConversationView>} */
export async function readThread(id) {
  const known = shown?.project.id === id ? shown.thread : UNREAD;
  /** @type {ConversationView} */
  const fresh = await ask(`projects/${id}/posts?from=${known.next}`);
  return { ...fresh, posts: [...known.posts, ...fresh.posts] };
}

/**
 * @param {ProjectView} project
 * @param {ConversationView} thread
 * @param {boolean} isOnline
 */
export function showThread(project, thread, isOnline) {
  if (shown?.project.id !== project.id) {
    log.replaceChildren();
    isFollowing = true;
  }
  shown = { project, thread, isOnline };
  draw();
}

function draw() {
  if (!shown) return;
  const { project, thread, isOnline } = shown;
  const { posts, draft, stamp } = thread;
  /** @type {(Said & { key: string })[]} */
  const all = [{ key: "request", from: "operator", name: "You", text: project.request }, ...posts];
  if (thread.buttons.length > 0) {
    const text = project.status ?? "Reply to go on.";
    all.push({ key: "standing", from: "bot", name: "Threadsmith", text, buttons: thread.buttons });
  }
  // A button is shown where it was last offered, and only while it still does something.
  const lastOffer = new Map(all.flatMap(({ key, buttons = [] }) => buttons.map(({ id }) => [id, key])));
  const isOff = resting !== 0 || !isOnline;
  const parts = all.map((post) => {
    const live = (post.buttons ?? []).filter(
      (each) => lastOffer.get(each.id) === post.key && (each.stamp ?? stamp) === stamp,
    );
    const card = () =>
      postCard(
        post,
        live.map((each) => button(project.id, each, isOff)),
      );
    return /** @type {Part} */ ([post.key, [post.text.length, live, live.length > 0 && isOff], card]);
  });
  update(log, parts);
  // Its Stop is the one in the heading, which stays where it is.
  const drafts = draft && isOnline ? [{ ...draft, at: undefined }] : [];
  update(
    byId("draft", HTMLElement),
    drafts.map((each) => ["draft", each, () => postCard(each)]),
  );
  keepUp();
}

/**
 * @param {string} project
 * @param {ButtonView} offered
 * @param {boolean} isOff
 */
function button(project, { id, label, style }, isOff) {
  const onclick = () => {
    if (resting) return;
    resting = setTimeout(() => {
      resting = 0;
      draw();
    }, REST_MS);
    draw();
    const form = new FormData();
    form.set("button", id);
    send(project, form).catch(complain);
  };
  // A button that is `disabled` would lose the focus.
  return keyed(id, h("button", { className: style ?? "", ariaDisabled: isOff ? "true" : null, onclick }, label));
}

/**
 * Sends a reply, a command or a press, and goes where it leads.
 * @param {string} project
 * @param {FormData} body
 */
export async function send(project, body) {
  dismiss();
  isFollowing = true;
  /** @type {Promise<Received>} */
  const sent = sending.then(() => ask(`projects/${project}/posts`, { method: "POST", body }));
  sending = sent.catch(() => undefined);
  const { leadsTo } = await sent;
  if (leadsTo && shown?.project.id === project) location.hash = leadsTo;
}

/** Stays at the end as the thread grows, unless the reader has gone back or opened something. */
function keepUp() {
  if (isFollowing) scroller.scrollTop = scroller.scrollHeight;
}

let lastTop = 0;
scroller.onscroll = () => {
  const { scrollTop, scrollHeight, clientHeight } = scroller;
  const isAtEnd = scrollHeight - scrollTop - clientHeight < NEAR_THE_END_PX;
  // The thread may have grown again since the page itself scrolled down.
  if (isAtEnd || scrollTop < lastTop) isFollowing = isAtEnd;
  lastTop = scrollTop;
};
log.onclick = ({ target }) => {
  if (target instanceof Element && target.closest("details:not([open]) > summary")) isFollowing = false;
};
const sizes = new ResizeObserver(keepUp);
sizes.observe(scroller);
sizes.observe(byId("messages", HTMLElement));
