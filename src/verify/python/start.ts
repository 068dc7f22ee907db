import { basename, dirname, shellWord, withoutExtension } from "../../files/paths.ts";
import type { Language, ProjectText } from "../language.ts";
import { TEST_FILE } from "./packages/projects.ts";
import { WELL_KNOWN } from "./packages/well-known.ts";

const HAS_MAIN = /^if __name__ *==|^\w+\.run\(/m;
const APP = /^(\w+)(?:: *\w+)? *= *(?:\w+\.)?(FastAPI|Starlette|Flask)\(|^def create_app\(/m;

export const moduleOf = (entry: string) =>
  withoutExtension(entry)
    .replace(/^src\/|\/__(init|main)__$/g, "")
    .replaceAll("/", ".");

export function server(entry: string, project: ProjectText, python = "python3"): string[] | undefined {
  const source = project.text(entry) ?? "";
  const manage = [entry, "manage.py"].find(
    (path) => /(^|\/)manage\.py$/.test(path) && project.text(path)?.includes("django"),
  );
  if (manage)
    return ["migrate --run-syncdb", "runserver"].map((command) => `${python} ${shellWord(manage)} ${command}`);
  if (/^(import|from) streamlit\b/m.test(source)) return [`${python} -m streamlit run ${shellWord(entry)}`];
  const [found, name, framework] = (!HAS_MAIN.test(source) && APP.exec(source)) || [];
  if (!found) return undefined;
  const module = shellWord(
    withoutExtension(entry)
      .replace(/\/__init__$/, "")
      .replaceAll("/", "."),
  );
  if (framework && framework !== "Flask") return [`${python} -m uvicorn ${module}:${name}`];
  return framework || /\bFlask\(/.test(source) ? [`${python} -m flask --app ${module} run`] : undefined;
}

const IMPORTED = /^ *(?:import|from) +(\w+)/gm;
const PACKAGE_OF: Record<string, string> = {
  PIL: "pillow",
  bs4: "beautifulsoup4",
  cv2: "opencv-python",
  dateutil: "python-dateutil",
  sklearn: "scikit-learn",
  yaml: "pyyaml",
};

/** The sandbox has some packages of its own, so a program can pass without listing them. */
function unlisted(project: ProjectText): string {
  const sources = project.paths.filter(
    (path) => path.endsWith(".py") && !TEST_FILE.test(path) && basename(path) !== "conftest.py",
  );
  const own = new Set(project.paths.flatMap((path) => withoutExtension(path).split("/")));
  const imported = sources.flatMap((path) => [...(project.text(path) ?? "").matchAll(IMPORTED)]);
  const packages = imported.flatMap(([, name = ""]) => (own.has(name) ? [] : (PACKAGE_OF[name] ?? name)));
  return [...new Set(packages)].filter((name) => WELL_KNOWN.has(name)).join(" ");
}

/** Many systems let pip install only into a virtual environment. */
export const directions: Language["directions"] = (entry, project) => {
  const listed = project.has("requirements.txt") ? "-r requirements.txt" : project.has("pyproject.toml") && ".";
  const wanted = listed || unlisted(project);
  const prepare = wanted ? ["python3 -m venv .venv", `.venv/bin/pip install ${wanted}`] : [];
  const python = wanted ? ".venv/bin/python" : "python3";
  const serving = server(entry, project, python);
  if (serving) return { prepare: [...prepare, ...serving.slice(0, -1)], start: serving.at(-1) };
  if (dirname(entry) === "." || !project.has(`${dirname(entry)}/__init__.py`)) {
    return { prepare, start: `${python} ${shellWord(entry)}` };
  }
  const start = `${python} -m ${shellWord(moduleOf(entry))}`;
  return entry.startsWith("src/")
    ? { prepare: [...prepare, "cd src"], start: wanted ? `../${start}` : start }
    : { prepare, start };
};
