import fc from "fast-check";
import { expect, test } from "vitest";
import { layOut, rephrase } from "../../src/chat/layout.ts";
import { toBytes } from "../../src/files/files.ts";

const LIMITS = { text: 200, files: 3, fileBytes: 100, filesBesideText: true };
const MESSAGE = {
  key: "k",
  from: "coder",
  text: "Hi",
  files: [],
  buttons: [{ id: "b", label: "Next" }],
  notify: ["ada"],
};

test("a message's posts keep to the limits, and carry each file, button and ping once", () => {
  const sizes = fc.array(fc.nat(130), { maxLength: 12 });
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 200 }), sizes, fc.boolean(), (words, sizes, filesBesideText) => {
      const files = sizes.map((size, index) => ({ name: `f${index}.py`, bytes: new Uint8Array(size) }));
      const posts = layOut({ ...MESSAGE, text: "word ".repeat(words), files }, { ...LIMITS, filesBesideText });
      const text = posts.map((post) => post.text).join("\n");
      for (const post of posts) {
        expect(post.text.length).toBeLessThanOrEqual(LIMITS.text);
        expect(post.files.length).toBeLessThanOrEqual(LIMITS.files);
        expect(post.files.reduce((sum, { bytes }) => sum + bytes.length, 0)).toBeLessThanOrEqual(LIMITS.fileBytes);
        if (!filesBesideText && post.files.length > 0) expect([post.text, post.buttons]).toEqual(["", []]);
      }
      const fits = ({ bytes }) => bytes.length <= LIMITS.fileBytes;
      expect(posts.flatMap((post) => post.files)).toEqual(files.filter(fits));
      for (const { name } of files.filter((file) => !fits(file))) expect(text).toContain(name);
      expect(text.match(/word/g)).toHaveLength(words);
      expect(posts.flatMap((post) => [...post.notify, ...post.buttons])).toEqual(["ada", ...MESSAGE.buttons]);
      expect(new Set(posts.map(({ key }) => key)).size).toBe(posts.length);
    }),
    { seed: 1 },
  );
});

test("refused files come as text where they can, and refused text as a file", () => {
  const files = [
    { name: "a.py", bytes: toBytes("print(1)\n") },
    { name: "a.png", bytes: new Uint8Array([0, 1]) },
  ];
  expect(rephrase({ ...MESSAGE, files }, "No uploads.")).toMatchObject({
    text: expect.stringMatching(/No uploads[\s\S]*print\(1\)[\s\S]*`a.png` is stored/),
    files: [],
  });
  expect(rephrase(MESSAGE, "Blocked.").files).toEqual([{ name: "message.md", bytes: toBytes("Hi") }]);
});
