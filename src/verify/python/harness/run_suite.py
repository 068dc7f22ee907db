"""Runs the given test files, or with none the whole suite, each part in its own folder and by its owners' runner."""

import json
import os
import subprocess
import sys

with open(os.path.join(os.environ["SCRATCH"], "python.json"), "rb") as file:
    PLAN = json.load(file)
PYTEST = ["python3", "-m", "pytest"]
NO_TESTS = 5


def commands_for(home: str, paths: list[str], is_whole: bool) -> list[list[str]]:
    owners = PLAN["commands"].get(home)
    local = {path: os.path.join(".", os.path.relpath(path, home)) for path in paths}
    if is_whole and owners:
        return [[*PYTEST, f"--threadsmith-home={home}"] if owners == ["pytest"] else owners]
    if owners and "manage.py" in owners:
        return [[*owners, *(path[2:-3].replace("/", ".") for path in local.values())]]
    programs = [["python3", local.pop(path)] for path in paths if path in PLAN["programs"]]
    return programs + ([[*PYTEST, "--threadsmith-exact", *local.values()]] if local else [])


def main(given: list[str]) -> int:
    homes: dict[str, list[str]] = {} if given else {home: [] for home in PLAN["commands"]}
    for path in map(os.path.normpath, given or PLAN["homeOf"]):
        homes.setdefault(PLAN["homeOf"].get(path, "."), []).append(path)
    runs = [(home, command) for home, paths in homes.items() for command in commands_for(home, paths, not given)]
    if len(runs) == 1:
        os.chdir(runs[0][0])
        os.execvp(runs[0][1][0], runs[0][1])
    statuses = [subprocess.call(command, cwd=home) for home, command in runs]
    return next((status for status in statuses if status not in (0, NO_TESTS)), 0)


sys.exit(main(sys.argv[1:]))
