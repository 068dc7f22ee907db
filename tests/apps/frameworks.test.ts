import sharp from "sharp";
import { expect, test } from "vitest";
import * as apps from "./apps.ts";
import { built, nodeTests, pythonTests } from "./apps.ts";

const LONG = 600_000;
const STREAMLIT = [
  'page.get_by_role("button", name="Add").click()',
  'expect(page.get_by_text("Count: 1")).to_be_visible()',
];
const STYLED = 'assert.equal(await page.$eval("#add", (add) => getComputedStyle(add).padding), "16px");';

test.each([
  ["Flask", apps.flask(), pythonTests(), ".venv/bin/python -m flask --app app run"],
  ["FastAPI", apps.fastapi, nodeTests(), ".venv/bin/python -m uvicorn main:app"],
  ["Django", apps.django, pythonTests(), "manage.py migrate --run-syncdb\n.venv/bin/python manage.py runserver"],
  ["Streamlit", apps.streamlit, pythonTests(STREAMLIT), ".venv/bin/python -m streamlit run app.py"],
  ["Express", apps.express(), nodeTests(), "npm install\nnpm start"],
  ["Go", apps.go, nodeTests(), "go run main_v1.go"],
  ["React, TypeScript and Tailwind", apps.react(), nodeTests(STYLED), "npm install\nnpm run build\nnpx vite preview"],
  ["Vue", apps.vue, nodeTests(), "npm run build\nnpx vite preview"],
])(
  "%s is started, clicked and photographed with no setting",
  async (_, files, tests, directions) => {
    const { said, bytes } = await built(files, tests);
    expect(said).toContain("✅ **Version 1**: all 2 tests pass.");
    expect(said).toContain(directions);
    const widths = await Promise.all(
      ["page_v1.png", "phone_v1.png"].map(async (name) => (await sharp(bytes(name)).metadata()).width),
    );
    expect(widths).toEqual([1024, 390]);
  },
  LONG,
);

test(
  "tests of an app stand up to the proof, and catch a planted fault",
  async () => {
    const { say } = await built(apps.flask(), pythonTests(), { env: { THREADSMITH_PLANTED_FAULTS: "2" } });
    expect(await say("/next")).toMatch(/VERDICT: PASS[\s\S]*caught [12] of/);
  },
  LONG,
);
