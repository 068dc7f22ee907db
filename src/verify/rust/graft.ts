// Puts the baseline's inline tests and doc examples into a changed source, and takes out all others.
import { examplesOf, holdsTests, type Item, type ItemSpan, isInner, isTestCode, marksTest } from "./items.ts";

/** Whether the file behind a `mod name;` holds tests. */
export type LeadsToTests = (module: Item, scope: string[]) => boolean;

interface Context {
  leadsToTests: LeadsToTests;
  /** The baseline's macros that make tests. */
  makers: Set<string>;
}

/** Decides whether, or from where, a module is compiled. */
const GATE = /^#!?\[\s*(cfg\s*\(|path\b|cfg_attr\b.*\b(cfg|path)\b)/s;
/** Changes what rustdoc runs, or how. */
const FOR_RUSTDOC = /^#!?\[(\s*cfg(_attr)?\s*\(.*(?<!["\w])(doctest|doc)\s*[,)]|.*\bdoc\s*\(\s*test\b)/s;

const lineCount = (text: string) => text.split("\n").length;
const within = ({ kind, name }: Item, scope: string[]) => (kind === "mod_item" ? [...scope, name] : scope);
const at = (place: number, text: string): ItemSpan => ({ start: place, end: place, text });

/** Keeps the number of lines where it can, so that an error's line is the one in the Coder's file. */
function replaced(span: ItemSpan, text = ""): ItemSpan {
  return { ...span, text: text + "\n".repeat(Math.max(0, lineCount(span.text) - lineCount(text))) };
}

function isTest(item: Item, { makers }: Context): boolean {
  const called = /^([\w:]+)!/.exec(item.text.slice(item.head - item.start))?.[1];
  return isTestCode(item) || makers.has(called ?? "");
}

/** Doc comments as attributes, which mean the same and fit on one line. Empty ones become a dot, for `missing_docs`. */
function docLine(docs: ItemSpan[], inner: boolean): string {
  const attribute = (text: string) => `#${inner ? "!" : ""}[doc = ${JSON.stringify(text)}]`;
  if (!docs.every(({ text }) => text.startsWith("//"))) return docs.map(({ text }) => `${text}\n`).join("");
  return attribute(docs.map(({ text }) => text.slice(3).replace(/^ /, "")).join("\n") || ".");
}

function docEdits(now: Item, before: Item | undefined): ItemSpan[] {
  if (examplesOf(now) === (before ? examplesOf(before) : "")) return [];
  return [false, true].flatMap((inner) => {
    const [own = [], old = []] = [now, before].map((item) => item?.docs.filter((doc) => isInner(doc) === inner));
    const place = own[0]?.start ?? (inner ? now.body?.start : now.start);
    const isNeeded = own.length + old.length > 0 && place !== undefined;
    return isNeeded ? [at(place, docLine(old, inner)), ...own.map((doc) => replaced(doc))] : [];
  });
}

function attributeEdits(now: Item, before: Item | undefined, isGuarded: boolean): ItemSpan[] {
  const steers = ({ text }: ItemSpan) => FOR_RUSTDOC.test(text) || (isGuarded && GATE.test(text));
  const lackedBy = (item: Item | undefined) => (span: ItemSpan) =>
    !item?.attributes.some(({ text }) => text === span.text);
  const added = now.attributes.filter(steers).filter(lackedBy(before));
  const lost = (before?.attributes ?? []).filter(steers).filter(lackedBy(now));
  return [
    ...added.map((span) => replaced(span)),
    ...lost.map((span) => at(isInner(span) ? (now.body?.start ?? now.start) : now.head, `${span.text} `)),
  ];
}

/** Empty modules that carry the examples of an item that is gone, under the names that they had. */
function exampleHolder(item: Item): string {
  if (!holdsTests(item)) return "";
  const docs = item.docs.map(({ text }) =>
    text
      .replace(/^\/\/!/, "///")
      .replace(/^\/\*!/, "/**")
      .replace(/^#!/, "#"),
  );
  const gates = item.attributes.filter(({ text }) => /^#\[cfg\(/.test(text)).map(({ text }) => text);
  const name = /^\w+$/.test(item.name) ? item.name : "item";
  return `${[...docs, ...gates].join("\n")}\npub mod ${name} {\n${item.items.map(exampleHolder).join("\n")}}`;
}

function guardsTests(item: Item, scope: string[], context: Context): boolean {
  if (holdsTests(item)) return true;
  if (item.kind === "mod_item" && !item.body) return context.leadsToTests(item, scope);
  return item.items.some((each) => guardsTests(each, within(item, scope), context));
}

/** The edits that give `now` the tests of `before`, and the examples that have lost their item. */
function compare(now: Item, before: Item | undefined, scope: string[], context: Context) {
  const isModule = now.kind === "file" || now.kind === "mod_item";
  const isGuarded = isModule && before !== undefined && guardsTests(before, scope, context);
  const edits = [...docEdits(now, before), ...attributeEdits(now, before, isGuarded)];
  const owed = new Set(before?.items.filter((item) => isTest(item, context)));
  const program = new Map(before?.items.filter((item) => !owed.has(item)).map((item) => [item.key, item]));
  const orphans: string[] = [];
  for (const item of now.items) {
    const same = [...owed].find(({ text }) => text === item.text);
    const twin = [...owed].find(({ key }) => key === item.key);
    if (same) {
      owed.delete(same);
    } else if (isTest(item, context) || twin?.kind === "mod_item" || (twin && marksTest(twin))) {
      // A macro is seen only by what follows it, so it stays in place.
      const stays = twin && (lineCount(twin.text) <= lineCount(item.text) || twin.kind === "macro_definition");
      if (stays) owed.delete(twin);
      edits.push(replaced(item, stays ? twin.text : ""));
    } else {
      const inner = compare(item, program.get(item.key), within(now, scope), context);
      program.delete(item.key);
      edits.push(...inner.edits);
      orphans.push(...inner.orphans);
    }
  }
  const appended = [...owed].map(({ text }) => text);
  for (const gone of program.values()) {
    if (gone.kind === "mod_item" && guardsTests(gone, within(now, scope), context)) appended.push(gone.text);
    else if (holdsTests(gone)) orphans.push(exampleHolder(gone));
  }
  // The reporter drops this name from an example's id.
  const held = (text: string, count: number) =>
    `#[cfg(doctest)] #[allow(warnings)] mod threadsmith_kept_${count} {\n${text}}`;
  if (isModule) appended.push(...orphans.map(held));
  if (appended.length > 0 && now.body) edits.push(at(now.body.end, `\n${appended.join("\n")}\n`));
  const name = /^\w+$/.test(now.name) ? now.name : "item";
  return { edits, orphans: isModule ? [] : orphans.map((text) => `pub mod ${name} {\n${text}}`) };
}

/** The text of `now` with the tests of `before`, and no others. */
export function graft(now: Item, before: Item | undefined, leadsToTests: LeadsToTests): string {
  const makers = before?.items.filter((item) => item.kind === "macro_definition" && isTestCode(item)) ?? [];
  const { edits } = compare(now, before, [], { leadsToTests, makers: new Set(makers.map(({ name }) => name)) });
  let [text, done] = ["", 0];
  for (const edit of edits.sort((a, b) => a.start - b.start || a.end - b.end)) {
    text += now.text.slice(done, edit.start) + edit.text;
    done = edit.end;
  }
  return text + now.text.slice(done);
}
