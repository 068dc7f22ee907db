import { SANDBOXED, startSession } from "../support/session.ts";
import { file } from "../support/team.ts";

// One app in each framework: a button that counts its clicks.

export const CLICK = `document.querySelector("#add").onclick = async () => {
  document.querySelector("#count").textContent = await (await fetch("/add", { method: "POST", body: "by=1" })).text();
};`;
export const page = (script = CLICK) =>
  `<!doctype html><h1>Counter</h1><button id="add">Add</button><p id="count">0</p><script>${script}</script>`;

export const flask = (html = page(), step = "1") => ({
  "app.py": `from flask import Flask\napp = Flask(__name__)\nclicks = []\n\n@app.get("/")\ndef home():\n    return """${html}"""\n\n@app.post("/add")\ndef add():\n    clicks.append(${step})\n    return str(sum(clicks))\n`,
  "requirements.txt": "flask\n",
});

export const express = (html = page()) => ({
  "server.js": `const app = require("express")();\nlet count = 0;\napp.get("/", (_, response) => response.send(${JSON.stringify(html)}));\napp.post("/add", (_, response) => response.send(String(++count)));\napp.listen(process.env.PORT ?? 3000);\n`,
  "package.json": JSON.stringify({ scripts: { start: "node server.js" }, dependencies: { express: "^5" } }),
});

const vite = (main, scripts, devDependencies) => ({
  "index.html": `<!doctype html><div id="app"></div><script type="module" src="/src/${main}"></script>`,
  "package.json": JSON.stringify({ type: "module", scripts, devDependencies: { vite: "^7", ...devDependencies } }),
});

export const react = (start = "0") => ({
  ...vite(
    "main.tsx",
    { build: "tsc && vite build" },
    {
      react: "^19",
      "react-dom": "^19",
      "@types/react": "^19",
      "@types/react-dom": "^19",
      typescript: "^5",
      "@vitejs/plugin-react": "^5",
      tailwindcss: "^4",
      "@tailwindcss/vite": "^4",
    },
  ),
  "tsconfig.json": JSON.stringify({
    compilerOptions: {
      strict: true,
      noEmit: true,
      jsx: "react-jsx",
      module: "preserve",
      target: "es2022",
      skipLibCheck: true,
      types: ["vite/client"],
    },
    include: ["src"],
  }),
  "vite.config.js":
    'import tailwind from "@tailwindcss/vite";\nimport react from "@vitejs/plugin-react";\nexport default { plugins: [react(), tailwind()] };\n',
  "src/style.css": '@import "tailwindcss";\n',
  "src/main.tsx": `import { useState } from "react";\nimport { createRoot } from "react-dom/client";\nimport "./style.css";\n\nfunction App() {\n  const [count, set] = useState<number>(${start});\n  return <><button id="add" className="p-4" onClick={() => set(count + 1)}>Add</button><p id="count">{count}</p></>;\n}\ncreateRoot(document.getElementById("app")!).render(<App />);\n`,
});

export const vue = {
  ...vite("main.js", { build: "vite build" }, { vue: "^3", "@vitejs/plugin-vue": "^6" }),
  "vite.config.js": 'import vue from "@vitejs/plugin-vue";\nexport default { plugins: [vue()] };\n',
  "src/main.js": 'import { createApp } from "vue";\nimport App from "./App.vue";\ncreateApp(App).mount("#app");\n',
  "src/App.vue":
    '<script setup>\nimport { ref } from "vue";\nconst count = ref(0);\n</script>\n<template><button id="add" @click="count++">Add</button><p id="count">{{ count }}</p></template>\n',
};

export const fastapi = {
  "main.py": `from fastapi import FastAPI\nfrom fastapi.responses import HTMLResponse\napp = FastAPI()\nclicks = []\n\n@app.get("/")\ndef home():\n    return HTMLResponse("""${page()}""")\n\n@app.post("/add")\ndef add():\n    clicks.append(1)\n    return len(clicks)\n`,
  "requirements.txt": "fastapi\nuvicorn\n",
};

export const django = {
  "manage.py":
    'import os, sys\nfrom django.core.management import execute_from_command_line\n\nif __name__ == "__main__":\n    os.environ["DJANGO_SETTINGS_MODULE"] = "counter.settings"\n    execute_from_command_line(sys.argv)\n',
  "counter/__init__.py": '"""Counts."""\n',
  "counter/settings.py":
    'SECRET_KEY = "x"\nDEBUG = True\nROOT_URLCONF = "counter.urls"\nINSTALLED_APPS = ["counter"]\nDATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db.sqlite3"}}\n',
  "counter/models.py": "from django.db import models\n\nclass Click(models.Model):\n    pass\n",
  "counter/urls.py": `from django.http import HttpResponse\nfrom django.urls import path\nfrom .models import Click\n\nurlpatterns = [\n    path("", lambda _: HttpResponse("""${page()}""")),\n    path("add", lambda _: HttpResponse(Click.objects.create().id)),\n]\n`,
  "requirements.txt": "django\n",
};

export const streamlit = {
  "app.py":
    'import streamlit as st\n\nst.title("Counter")\nif st.button("Add"):\n    st.session_state.count = st.session_state.get("count", 0) + 1\nst.write(f"Count: {st.session_state.get(\'count\', 0)}")\n',
  "requirements.txt": "streamlit\n",
};

export const go = {
  "main.go": `package main\n\nimport (\n\t"fmt"\n\t"net/http"\n)\n\nfunc main() {\n\tcount := 0\n\thttp.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, \`${page()}\`) })\n\thttp.HandleFunc("/add", func(w http.ResponseWriter, _ *http.Request) { count++; fmt.Fprint(w, count) })\n\thttp.ListenAndServe(":8080", nil)\n}\n`,
};

export const plain = (tag = '<script src="game.js"></script>') => ({
  "index.html": `<!doctype html><link rel="stylesheet" href="style.css"><button id="add">Add</button><p id="count">0</p>${tag}`,
  "style.css": "body { background: rgb(0, 128, 0); }\n",
  "game.js":
    'let count = 0;\ndocument.querySelector("#add").onclick = () => { document.querySelector("#count").textContent = ++count; };\n',
});

/** Twice, since each test must find the app as new. */
export const pythonTests = (steps = ['page.click("#add")', 'expect(page.locator("#count")).to_have_text("1")']) => ({
  "test_app.py": `from playwright.sync_api import expect\n${["counts", "starts_afresh"].map((name) => `\ndef test_r1_${name}(page):\n${['page.goto("/")', ...steps].map((step) => `    ${step}\n`).join("")}`).join("")}`,
});

export const nodeTests = (more = "") => ({
  "app.test.mjs": `import assert from "node:assert/strict";\nimport { test } from "node:test";\n\nfor (const name of ["R1 counts", "R1 starts afresh"]) test(name, async () => {\n  const page = await openPage();\n  await page.click("#add");\n  await page.waitForFunction(() => document.querySelector("#count").textContent !== "0");\n  assert.equal(await page.textContent("#count"), "1");\n  ${more}\n});\n`,
});

export const reply = (files) =>
  Object.entries(files)
    .map(([path, text]) => file(path, text, ""))
    .join("\n");
export const planFor = (entry, more = "") =>
  `# Counter\n\n## Requirements\n1. Add counts.\n\n## Interface\n- Entry point: \`${entry}\`\n${more}`;

/** A project at its first version. The first of the files is its entry point. `later` are the Coder's further replies. */
export async function built(files, tests, { later = [], env = {}, script = {}, plan = "", uploads } = {}) {
  const coder = [files, ...later].map(reply);
  const tester = tests && [reply(tests), "ANSWER: They hold."];
  const settings = { ...SANDBOXED, THREADSMITH_TESTER: String(!!tests), ...env };
  const session = await startSession(
    { planner: planFor(Object.keys(files)[0], plan), coder, tester, ...script },
    settings,
  );
  await session.say("/newproject name:counter Count clicks", uploads);
  return { ...session, said: await session.say("/next") };
}
