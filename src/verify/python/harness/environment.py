"""Makes the job's virtual environment, so that every Python that a test starts sees the same packages."""

import json
import os
import sys

SCRATCH = os.environ["SCRATCH"]
HOME = f"{SCRATCH}/venv"
SITE = f"{HOME}/lib/python{sys.version_info[0]}.{sys.version_info[1]}/site-packages"
PACKAGES = os.environ.get("PYTHON_PACKAGES")
HERE = os.path.dirname(__file__)


def write(path: str, text: str, mode: int = 0o644) -> None:
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)
    os.chmod(path, mode)


def write_script(name: str, body: str) -> None:
    write(f"{HOME}/bin/{name}", f"#!{HOME}/bin/python3\n{body}", 0o755)


def adopt_scripts(folder: str) -> None:
    """A fetched script names the Python of the machine that fetched it."""
    for name in os.listdir(folder) if os.path.isdir(folder) else []:
        with open(f"{folder}/{name}", "rb") as script:
            first = script.readline(500)
            if first.startswith(b"#!") and b"python" in first:
                write_script(name, script.read().decode())
            else:
                os.symlink(f"{folder}/{name}", f"{HOME}/bin/{name}")


def install(folder: str, tools: str) -> None:
    """Builds one of the project's packages, and installs it editable."""
    import configparser
    import glob
    import shutil
    import subprocess
    import tempfile

    out = tempfile.mkdtemp(dir=SCRATCH)
    command = [f"{HOME}/bin/python3", "-B", f"{HERE}/backend.py", "editable", folder, tools, out]
    built = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if built.returncode != 0:
        sys.exit(f"{built.stdout.decode(errors='replace')}\nThe package in {folder}/ does not build.")
    shutil.unpack_archive(glob.glob(f"{out}/*.whl")[0], f"{out}/wheel", "zip")
    for data in glob.glob(f"{out}/wheel/*.data/*"):
        kind = os.path.basename(data)
        if kind == "scripts":
            for script in glob.glob(f"{data}/*"):
                os.chmod(script, 0o755)
            adopt_scripts(data)
        else:
            shutil.copytree(data, SITE if kind.endswith("lib") else HOME, dirs_exist_ok=True)
    shutil.copytree(f"{out}/wheel", SITE, dirs_exist_ok=True)
    points = configparser.ConfigParser(delimiters="=", interpolation=None)
    points.optionxform = str  # type: ignore[assignment, method-assign]  # The documented way to keep case.
    points.read(glob.glob(f"{out}/wheel/*.dist-info/entry_points.txt"))
    for group in {"console_scripts", "gui_scripts"} & set(points.sections()):
        for name, target in points[group].items():
            module, _, function = target.split("[")[0].strip().partition(":")
            imported = f"import sys\nfrom {module} import {function.split('.')[0]}\n"
            write_script(name, f"{imported}if __name__ == '__main__':\n    sys.exit({function}())\n")


def main() -> None:
    with open(f"{SCRATCH}/python.json", "rb") as file:
        plan = json.load(file)
    os.makedirs(SITE)
    os.mkdir(f"{HOME}/bin")
    python = os.path.realpath(sys.executable)
    for name in ["python", "python3"]:
        os.symlink(python, f"{HOME}/bin/{name}")
    system = str(not plan["isComplete"]).lower()
    write(f"{HOME}/pyvenv.cfg", f"home = {os.path.dirname(python)}\ninclude-system-site-packages = {system}\n")
    for name, version in plan["unbuilt"].items():
        os.mkdir(f"{SITE}/{name}.dist-info")
        write(f"{SITE}/{name}.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    if PACKAGES:
        adopt_scripts(f"{PACKAGES}/bin")
    for build in plan["builds"]:
        if "failure" not in build:
            install(build["folder"], f"{PACKAGES}/.threadsmith/{build['tools']}")
    lines = [*map(os.path.abspath, plan["importRoots"]), f"{HERE}/modules"]
    lines += [f"import site; site.addsitedir({PACKAGES!r})"] if PACKAGES else []
    # Read last, so that the project's own packages come first.
    write(f"{SITE}/~threadsmith.pth", "\n".join(lines))
    write(f"{SCRATCH}/root", os.getcwd())


main()
