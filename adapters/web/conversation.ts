import { readButton } from "../../src/chat/buttons.ts";
import { type Button, SPEAKER_NAMES } from "../../src/chat/platform.ts";
import type { Core } from "../../src/engine/core.ts";
import type { KeptPost } from "../../src/engine/store/keys.ts";
import { formatBytes } from "../../src/files/limits.ts";
import { type Head, runningStep } from "../../src/project/head.ts";
import { nextButtons } from "../../src/project/messages/buttons.ts";
import { packagesMessage } from "../../src/project/messages/work.ts";
import { pictureType } from "./downloads.ts";
import { KeptPosts } from "./posts.ts";
import type { ButtonView, ConversationView, PostView } from "./views.ts";

const NAMES = { ...SPEAKER_NAMES, operator: "You" };

/** A project's thread, less its first `from` posts. */
export async function conversationView(core: Core, head: Head, from: number): Promise<ConversationView> {
  const posts = new KeptPosts(core, head.id);
  const order = await posts.order();
  const draft = runningStep(head) && (await posts.draft());
  const isSilent = order.length === 0 && head.outbox.length === 0 && head.thread.platform === "web";
  return {
    posts: await Promise.all((await posts.read(order.slice(from))).map((post) => postView(core, head, post))),
    next: order.length,
    draft: draft && (await postView(core, head, draft)),
    stamp: head.stamp,
    buttons: isSilent ? standingButtons(head).map(buttonView) : [],
  };
}

function standingButtons(head: Head): Button[] {
  if (runningStep(head)) return [];
  return head.turn?.state === "asking" ? (packagesMessage(head, head.turn.packages).buttons ?? []) : nextButtons(head);
}

const buttonView = (button: Button): ButtonView => ({ ...button, stamp: readButton(button.id).stamp });

async function postView({ projects }: Core, { id }: Head, post: KeptPost): Promise<PostView> {
  const { key, at, from, text } = post;
  const linked = post.link && (await projects.inThread(post.link).catch(() => undefined));
  const files = post.files.map(({ name, size, hash }, index) => ({
    name,
    size: formatBytes(size),
    isPicture: Boolean(pictureType(name)),
    path: hash && `projects/${id}/posts/${key}/files/${index}`,
  }));
  const link = linked && { id: linked.id, name: linked.name };
  return { key, at, from, name: NAMES[from], text, files, buttons: post.buttons.map(buttonView), link };
}
