import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { Previews } from "../../src/engine/previews/previews.ts";
import { readSettings } from "../../src/settings.ts";
import { built, flask, page, plain } from "./apps.ts";
import { browser } from "./browser.ts";

const linkIn = (said) => /http:\S+/.exec(said)[0];

/** Only browsers know that every name under localhost is this machine. */
async function get(link, path = "/", port = new URL(link).port) {
  const [response] = await once(
    request({ host: "127.0.0.1", port, path, headers: { host: new URL(link).host } }).end(),
    "response",
  );
  return { status: response.statusCode, headers: response.headers, text: await text(response) };
}

const ECHO = {
  "server.js": `const { WebSocketServer } = require("ws");
const server = require("node:http").createServer((request, response) => {
  if (request.url === "/big") return response.end("x".repeat(6e6));
  if (request.url === "/echo") return request.pipe(response);
  if (request.url === "/secret") return response.end(require("./config.js").password);
  response.setHeader("set-cookie", "mine=1; Domain=localhost");
  response.setHeader("content-type", "text/html");
  response.end(${JSON.stringify(page('const socket = new WebSocket("ws://" + location.host); socket.onmessage = ({ data }) => { count.textContent = data; }; add.onclick = () => socket.send("ping"); socket.onopen = () => { add.textContent = "Ready"; };'))});
});
new WebSocketServer({ server }).on("connection", (socket) => socket.on("message", (data) => socket.send(data + " pong")));
server.listen(3000);
`,
  "package.json": '{"dependencies": {"ws": "^8"}}',
};

test("a preview is clicked through, follows a new version, and ends on stop", async () => {
  const { say } = await built(flask(), undefined, { later: [{ "app.py": flask(page(), "10")["app.py"] }] });
  const link = linkIn(await say("/preview"));
  expect(link).toMatch(/^http:\/\/[\da-f]{32}\.localhost:\d+\/$/);
  const opened = await (await browser()).newPage();
  const clicked = async (count) => {
    await opened.goto(link);
    await opened.click("#add");
    await expect.poll(() => opened.textContent("#count")).toBe(count);
  };
  await clicked("1");
  await clicked("2");
  await say("Count in tens");
  await clicked("10");
  expect(linkIn(await say("/preview"))).toBe(link);
  expect((await get(link.replace(/\/\/./, "//x"))).status).toBe(404);
  expect(await say("/stop")).toBe("The preview has ended, and its link no longer works.");
  expect((await get(link)).status).toBe(404);
  expect(await say("/stop")).toBe("Nothing is running.");
});

test("WebSockets, forms and large answers pass, and two projects share no cookie or storage", async () => {
  const { say, press } = await built(ECHO, undefined);
  const first = linkIn(await say("/preview"));
  const opened = await (await browser()).newPage();
  await opened.goto(first);
  await opened.click("text=Ready");
  await expect.poll(() => opened.textContent("#count")).toBe("ping pong");
  expect((await get(first, "/big")).text).toHaveLength(6e6);
  const echoes = await opened.evaluate(() =>
    Promise.all(
      [1, 2, 3, 40, 3e4, 1e6].map(async (times) => {
        const body = "é=1".repeat(times);
        return (await (await fetch("/echo", { method: "POST", body })).text()) === body;
      }),
    ),
  );
  expect(echoes).toEqual(Array(6).fill(true));
  const kept = () => opened.evaluate(() => [document.cookie, localStorage.length]);
  await opened.evaluate(() => localStorage.setItem("a", "b"));
  expect(await kept()).toEqual(["mine=1", 1]);

  await say("/newproject name:second Show it", plain());
  const second = linkIn(await say("/preview"));
  await opened.goto(second);
  expect([await opened.textContent("#count"), await kept()]).toEqual(["0", ["", 0]]);

  await say("/newproject name:third Serve it", { ...ECHO, "config.js": 'exports.password = "hunter2-Zq81xPa7Lm";\n' });
  const said = await say("/preview");
  expect(said).toMatch(/too many previews, so that of `counter` has ended/);
  expect([(await get(first)).status, (await get(linkIn(said), "/secret")).text]).toEqual([
    404,
    expect.stringMatching(/^MASKED_/),
  ]);
  await say("/delete");
  await press("Erase");
  expect((await get(linkIn(said))).status).toBe(404);
});

test("an app that does not start says why, and a program with no page has no preview", async () => {
  const { say } = await built({ ...flask(), "app.py": `${flask()["app.py"]}\nundefined_name\n` }, undefined);
  expect(await get(linkIn(await say("/preview")))).toMatchObject({
    status: 502,
    text: expect.stringMatching(/Version 1 did not start[\s\S]*undefined_name/),
  });
  await say("/newproject Add", { "script.py": "print(1)\n" });
  expect(await say("/preview")).toContain("serves no page");
});

test("in a chat it needs the operator's address, and an idle link ends", async () => {
  const { app, head } = await built(plain(), undefined);
  const previewsAt = (url) => {
    const previews = new Previews({ ...app.core, tools: app.tools, port: 0, url, idleMs: 3_000 });
    onTestFinished(() => previews.close());
    return previews;
  };
  await expect(previewsAt(undefined).open(await head(), "ada", false)).rejects.toThrow(
    /THREADSMITH_PREVIEW_URL.*!play/,
  );
  const previews = previewsAt("https://preview.example.com");
  const { url } = await previews.open(await head(), "ada", false);
  expect(url).toMatch(/^https:\/\/\w{32}\.preview\.example\.com\/$/);
  await expect
    .poll(async () => (await previews.open(await head(), "ada", false)).url, { interval: 3_500 })
    .not.toBe(url);
});

test.each([
  [{ THREADSMITH_PREVIEW_URL: "https://preview.example.com" }, /needs THREADSMITH_PREVIEW_PORT/],
  [{ THREADSMITH_PREVIEW_URL: "https://example.com/previews", THREADSMITH_PREVIEW_PORT: "8900" }, /no path/],
  [{ THREADSMITH_PREVIEW_URL: "http://10.0.0.1", THREADSMITH_PREVIEW_PORT: "8900" }, /a host's name/],
])("the settings %j are refused", (settings, said) => {
  expect(() => readSettings(settings)).toThrow(said);
});
