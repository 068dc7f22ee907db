import { beforeAll, describe, expect, test } from "vitest";
import { FileTree } from "../../src/files/file-tree.ts";
import { installPackages } from "../../src/verify/packages/install.ts";
import { python } from "../../src/verify/python/language.ts";
import { prepared, recipes, tools } from "./support.ts";

const report = recipes.get("report");
const HEADER = "date,region,revenue\n";
const ROWS = "2024-01-15,North,1234.5\n2024-02-03,Süd,-20\n2024-03-28,North,980\n";
const CLEAN = HEADER + ROWS;

const SAME = {
  semicolons: "Date;Region;Revenue\r\n15.01.2024;North;1.234,50\r\n03.02.2024;Süd;-20,00\r\n28.03.2024;North;980\r\n",
  accountant: `\ufeffsep=,\n${HEADER}1/15/2024,North,"$1,234.50"\n2/3/2024,Süd,($20.00)\n3/28/2024,North,$980\n`,
  tabs: "date\tregion\trevenue\n15 Jan 2024\tNorth\t1\u00a0234,5 €\nFeb 3, 2024\tSüd\t20- €\n28-Mar-24\tNorth\t980 €",
  serials: `${HEADER}45306,North,1.2345E3\n45325,Su\u0308d,−20\n45379, NORTH. ,９８０\n`,
  title: `"Sales, 2024",,\n,,\n${CLEAN}`,
  details: `Exported,2024-04-01\nAuthor,Finance\n${CLEAN}`,
  groups: `When,Where,How much\n${CLEAN}`,
  units: `${HEADER},,EUR\n${ROWS}`,
  totals: `${CLEAN}Total,,2194.5\n\nSource: the ledger\n`,
  bare_total: `${CLEAN},,2194.5\n`,
  top_total: `${HEADER}Total,,2194.5\n${ROWS}`,
  subtotals: CLEAN.replace("2024-03", ",Winter total,1214.5\n2024-03"),
  pages: CLEAN.replace("2024-03", `\n${HEADER}2024-03`),
  margins: CLEAN.replace(/^(.+)$/gm, ",$1,"),
};

const KEPT = {
  codes: ["area,order_id,n\n01234,1E5,1\n98765,77,2\n"],
  namibia: ["country,n\nNA,1\nFR,n/a\nDE,3\n", "country,n\nNA,1\nFR,\nDE,3\n"],
  firm: ["firm,sector,n\nShell,Oil,5\nBP,Oil,7\nTotal,Oil,9\n"],
  years: ["region,2023,2024\nNorth,1,2\nSouth,3,4\n"],
  to_date: ["region,sales_to_date\nNorth,45000\nSouth,46000\n"],
  words: ['name,remark\nA,"one; two, three"\nB,"two\nlines"\n'],
  hinted: ["day (dd/mm/yyyy),n\n01/02/2024,1\n", "day_dd_mm_yyyy,n\n2024-02-01,1\n"],
  times: [
    "at,n\n1/31/2024 1:05 PM,1\n2024-02-01T08:00:00Z,2\n",
    "at,n\n2024-01-31 13:05:00,1\n2024-02-01 08:00:00+00:00,2\n",
  ],
  midnight: ["at,n\n2024-01-31 00:00:00,1\n2024-01-31 01:00:00,2\n"],
  neighbour: ["a;b\n1.234;1,5\n2.000;2\n", "a,b\n1234,1.5\n2000,2\n"],
  repeated: [
    ",2023,,2024,\nregion,in,out,in,out\nN,1,2,3,4\n",
    "region,2023_in,2023_out,2024_in,2024_out\nN,1,2,3,4\n",
  ],
};

describe("a clean copy", () => {
  let result: Awaited<ReturnType<typeof prepared>>;
  beforeAll(async () => {
    const tables = [...Object.entries(SAME), ...Object.entries(KEPT).map(([name, [text]]) => [name, text])];
    result = await prepared(report, Object.fromEntries(tables.map(([name, text]) => [`${name}.csv`, text])));
  });

  test.each(Object.keys(SAME))("is the same for %s", (name) => {
    expect(result.text(`prepared/${name}.csv`)).toBe(CLEAN);
  });

  test.each(Object.entries(KEPT))("is right for %s", (name, [text, clean = text]) => {
    expect(result.text(`prepared/${name}.csv`)).toBe(clean);
  });
});

test("the brief profiles the copy and says what was left out", async () => {
  const { brief } = await prepared(report, { "My Sales.CSV": `${SAME.title}Total,,2194.5\n` });
  expect(brief).toContain("`prepared/my_sales.csv`**, the clean copy of `My Sales.CSV`: 3 rows and 3 columns");
  expect(brief).toContain("`revenue`: number, from -20 to 1234.5, mean 731.5, sum 2194.5");
  expect(brief).toMatch(/header is on line 3.*totals or footnotes: line 7/s);
});

test.each([
  [
    "day,n\n01/02/2024,1\n01/03/2024,2\n",
    /line 2, column `day`: `01\/02\/2024` could be 2024-02-01 or 2024-01-02\. Add/,
  ],
  ["a;n\nx;12\ny;1.234\n", /line 3, column `n`: `1\.234` could be 1\.234 or 1234\. Write/],
  ["a;n\nx;1,5\ny;2.5\n", /line 2.*not written the same way as `2\.5`/],
  ["a,n\nx,$5\ny,€6\n", /line \d.*not in the same unit/],
  [`${CLEAN}2024-04-01,North,about 5\n`, /line 5, column `revenue`: `about 5` is not a number/],
  [`${CLEAN}2024-02-30,North,5\n`, /line 5, column `date`: `2024-02-30` is not a date/],
  [`${CLEAN}2024-04-01,North,1,200\n`, /line 5 .* has 4 fields, and the header has 3/],
  [`${HEADER}2024-01-01,"North,1\n${ROWS}`, /line 2 has a quotation mark/],
  [ROWS, /line 1 .* holds values where the column names should be/],
  [HEADER, /no rows/],
  [Buffer.from(CLEAN, "latin1"), /line 3 is not UTF-8 text\. Save/],
])("refuses table %#, naming the line, the value and the fix", async (content, message) => {
  await expect(prepared(report, { "t.csv": content })).rejects.toThrow(message);
});

describe("a workbook", () => {
  async function workbook(statements) {
    const signal = new AbortController().signal;
    const manifest = new FileTree().with([["requirements.txt", "openpyxl\n"]]);
    const wants = { files: manifest, baseline: manifest, allowed: [], refused: [], languages: [python] };
    const { lend } = await installPackages({ ...tools, ...wants }, signal);
    const script = `import os, sys, datetime; sys.path.append(os.environ["PYTHON_PACKAGES"])
import openpyxl; book = openpyxl.Workbook(); sheet = book.active
${statements}
book.save("t.xlsx")`;
    const { written } = await tools.sandbox.run({ files: new Map(), command: ["python3", "-c", script], lend }, signal);
    return { "t.xlsx": written.get("t.xlsx") };
  }

  test("gives its dates, exact numbers, percentages and merged labels", async () => {
    const files = await workbook(`sheet.append(["Sales"]); sheet.append(["Day", "Region", "Rate", "Share"])
sheet.append([datetime.date(2024, 2, 1), "North", 1.234, 0.07]); sheet.append([datetime.date(2024, 3, 1), None, 2, 0.5])
sheet["D3"].number_format = sheet["D4"].number_format = "0%"; sheet.merge_cells("B3:B4")
book.create_sheet("About", 0).append(["Made by Finance"])`);
    const { text, brief } = await prepared(report, files);
    expect(text("prepared/t.csv")).toBe("day,region,rate,share\n2024-02-01,North,1.234,7\n2024-03-01,North,2,50\n");
    expect(brief).toMatch(/skipped: `About`.*`share`: number in `%`/s);
  });

  test("is refused with formulas that were never calculated, or when it is none", async () => {
    const files = await workbook('sheet.append(["a", "b"]); sheet.append([1, "=A2*2"])');
    await expect(prepared(report, files)).rejects.toThrow(/cell B2 has a formula/);
    await expect(prepared(report, { "t.xlsx": CLEAN })).rejects.toThrow(/no xlsx workbook/);
  });
});
