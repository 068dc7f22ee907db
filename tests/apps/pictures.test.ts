import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { readSteps } from "../../src/verify/browser/steps.ts";
import { startSession } from "../support/session.ts";
import { bash, PLAN, script } from "../support/team.ts";
import { built, flask, nodeTests, plain, reply } from "./apps.ts";

const picture = (width, format = "png", background = "red") =>
  sharp({ create: { width, height: width / 2, channels: 3, background } })
    .toFormat(format)
    .toBuffer();
const picturesIn = ({ body }) =>
  body.messages
    .flatMap(({ content }) => (Array.isArray(content) ? content : []))
    .flatMap(({ image_url }) => (image_url ? [Buffer.from(image_url.url.split(",")[1], "base64")] : []));
const widthsIn = (asked) => Promise.all(picturesIn(asked).map(async (png) => (await sharp(png).metadata()).width));
async function lastColour(gif) {
  const { pages = 1 } = await sharp(gif).metadata();
  const { dominant } = await sharp(gif, { page: pages - 1 }).stats();
  return { isAnimated: pages > 1, colour: Object.keys(dominant).find((part) => dominant[part] > 200) };
}

describe("pictures in", () => {
  test("a mock-up reaches three personas, scaled, and is shipped only once the program uses it", async () => {
    const uploads = { "mock-up.jpg": await picture(4_000, "jpeg") };
    const later = [{ "style.css": 'body { background: url("mock-up.jpg"); }' }];
    const { say, team, head } = await built(plain(), nodeTests(), { uploads, later });
    await say("/next");
    const seen = await Promise.all(
      ["planner", "coder", "tester", "reviewer"].map((persona) => widthsIn(team.asked(persona)[0])),
    );
    expect(seen).toEqual([[1280], [1280], [], [1024, 390, 1280]]);
    expect(team.asked("reviewer")[0].user).toMatch(
      /1\. version 1, in a browser\n2\. version 1, at a phone's width\n3\. mock-up\.jpg, from the manager/,
    );
    expect((await head()).inputs).toEqual([]);
    expect(await say("Use it as the background")).toContain("VERDICT: PASS");
    expect((await head()).inputs.map(({ path }) => path)).toEqual(["mock-up.jpg"]);
  });

  test("two pasted pictures are both kept, and one that is damaged is named", async () => {
    const { say, team } = await startSession({ planner: [PLAN, "ANSWER: I see."] });
    await say("/newproject Like this", { "image.png": await picture(100) });
    expect(await say("And this", { "image.png": await picture(200), "bad.png": "<svg/>" })).toMatch(
      /`image-2.png`[\s\S]*`bad.png` cannot be read as a picture/,
    );
    expect(await widthsIn(team.asked("planner")[1])).toEqual([100, 200]);
  });

  test.each([
    ["whose server rejects pictures", {}, 2],
    ["that is set to take none", { THREADSMITH_IMAGES: "false" }, 1],
  ])("the thread is told once of a model %s", async (_, env, calls) => {
    const planner = ({ images }) => (images > 0 ? { status: 400, error: "unknown variant `image_url`" } : PLAN);
    const { say, team } = await startSession({ planner }, env);
    expect(await say("/newproject Like this", { "mock.png": await picture(100) })).toContain(
      "The Planner's model takes no pictures",
    );
    expect(team.asked("planner")).toHaveLength(calls);
    expect(await say("Shorter")).not.toContain("takes no pictures");
    expect(team.asked("planner").at(-1).user).toMatch(/cannot see[\s\S]*mock\.png/);
  });
});

describe("a version's picture is the end of the newest note's test, and never of a held one", () => {
  const paint = (colour, words) =>
    `document.body.style.background = '${colour}'; document.body.append('${"word ".repeat(words)}')`;
  const inNode = (cases) =>
    `import { test } from "node:test";\n${cases.map(([name, js]) => `test("${name} paints", async () => { const page = await openPage(); await page.click("#add"); await page.evaluate("${js}"); });\n`).join("")}`;
  const inPython = (cases) =>
    cases
      .map(
        ([name, js]) =>
          `def test_${name.toLowerCase()}_paints(page):\n    page.goto("/")\n    page.click("#add")\n    page.evaluate("${js}")\n`,
      )
      .join("\n");
  const [visible, held] = [
    [
      ["N1", paint("blue", 0)],
      ["R1", paint("lime", 50)],
    ],
    [["N2", paint("red", 99)]],
  ];

  test.each([
    ["node:test", plain(), { "app.test.mjs": inNode(visible), "app.held.test.mjs": inNode(held) }],
    ["pytest", flask(), { "test_app.py": inPython(visible), "test_app_held.py": inPython(held) }],
  ])(
    "%s",
    async (_, files, tests) => {
      const { bytes } = await built(files, tests);
      expect((await lastColour(bytes("page_v1.png"))).colour).toBe("b");
    },
    240_000,
  );
});

describe("play", () => {
  const GAME = {
    "index.html":
      '<!doctype html><body style="background:red"><input id="name"><button>Start game</button><script>let on; document.querySelector("button").onclick = (e) => { on = document.querySelector("#name").value === "Ada L"; e.target.blur(); }; onkeydown = ({ code }) => { if (on && code === "Space") document.body.style.background = "blue"; };</script>',
  };
  const STEPS = "type #name Ada L; click Start game; key space; wait 0.2";

  test("drives a page, and names a step that cannot be done", async () => {
    const { say, bytes } = await built(GAME, undefined);
    expect(await say(`/play ${STEPS}`)).toContain("is filmed here.");
    expect(await lastColour(bytes("play_v1.gif"))).toEqual({ isAnimated: true, colour: "b" });
    expect(await say("/play click #gone")).toContain('The step "click #gone" failed');
    expect(await say("/play jump high")).toContain("I cannot do `jump high`. The steps are");
  });

  test("drives a window", async () => {
    const game =
      'import pygame\npygame.init()\nscreen, colour, armed = pygame.display.set_mode((320, 200)), "red", False\nwhile True:\n    for event in pygame.event.get():\n        armed = armed or (event.type == pygame.MOUSEBUTTONDOWN and event.pos == (20, 30))\n        if armed and event.type == pygame.KEYDOWN and event.key == pygame.K_LEFT:\n            colour = "blue"\n    screen.fill(colour)\n    pygame.draw.circle(screen, "black", (9, 9), 5)\n    pygame.display.flip()\n    pygame.time.wait(20)\n';
    const { say, bytes } = await built({ "game.py": game }, undefined);
    expect(await say("/play click 20,30; hold left 0.2")).toContain("is filmed here.");
    expect(await lastColour(bytes("play_v1.gif"))).toEqual({ isAnimated: true, colour: "b" });
    expect(await say("/preview")).toContain("A window has no link");
  });

  test("is a persona's too, which sees the end", async () => {
    const { team } = await built(GAME, undefined, {
      script: { coder: [`${reply(GAME)}\n\`\`\`run\nplay ${STEPS}\n\`\`\``, bash("play key Space"), "Done."] },
    });
    const seen = picturesIn(team.asked("coder").at(-1));
    expect(await Promise.all(seen.map(async (png) => (await lastColour(png)).colour))).toEqual(["b", "r"]);
  });

  test.each(["wait 21", "key Hyper", "hold a", `${"wait 0.1;".repeat(21)}`])("refuses %j", (steps) => {
    expect(() => readSteps(steps)).toThrow(/cannot do|steps/);
  });
});

describe("run", () => {
  test("opens an app's page, and ends", async () => {
    const { say, fileNames } = await built(flask(), undefined);
    expect(await say("/run")).toMatch(/started and answered[\s\S]*!preview/);
    expect(fileNames()).toContain("page.png");
  });

  test("takes variables, prints no colour codes, and has directions that name both and an example", async () => {
    const program = {
      "script.py": 'import os, sys\nprint("\\x1b[31m", os.environ.get("SKY_KEY"), sys.argv[1:], "\\x1b[0m")\n',
    };
    const { said, say } = await built(program, undefined, { plan: "- Example arguments: `London --metric`" });
    expect(said).toContain(
      "Run it with `python3 script_v1.py London --metric`. It reads `SKY_KEY` from the environment.",
    );
    expect(await say("/run SKY_KEY=demo London size=3")).toContain("```\n demo ['London', 'size=3']\n```");
    expect(await say("/run -- SKY_KEY=demo")).toContain("None ['SKY_KEY=demo']");
    expect(await say("/run PATH=/x")).toContain("sandbox's own variable");
    expect(await say("/done")).toContain("On Windows, type `py` for `python3`.");
  });
});

test("after a PASS, one reply brings the changed, tested and reviewed version in two messages", async () => {
  const tester = [
    reply({ "test_script.py": "from script import add\n\ndef test_r1():\n    assert add(2, 3) == 5\n" }),
    "ANSWER: Nothing to change.",
  ];
  const { say, messages, drafts } = await startSession(
    { coder: [script(), script("b + a"), script("a - b")], tester },
    { THREADSMITH_SANDBOX: "auto" },
  );
  for (const line of ["/newproject Add", "/next", "/next"]) await say(line);
  const before = messages.length;
  expect(await say("Swap them")).toContain("**VERDICT: PASS** for version 2");
  expect(messages.slice(before).map(({ from }) => from)).toEqual(["coder", "reviewer"]);
  expect(drafts.length).toBeGreaterThan(0);
  expect(drafts.filter((draft) => !messages.some(({ handle }) => handle === draft.handle))).toEqual([]);
  const broken = await say("Subtract instead");
  expect([broken.includes("❌ **Version 3**"), broken.includes("VERDICT")]).toEqual([true, false]);
});

test("the Planner is told that it cannot read a link, only where there is one", async () => {
  const { say, team } = await startSession();
  await say("/newproject Use the API at https://example.com/docs");
  await say("Shorter");
  expect(team.asked("planner").map(({ user }) => user.includes("paste a sample response"))).toEqual([true, false]);
});
