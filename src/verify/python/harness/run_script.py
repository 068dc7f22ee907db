"""Stands in for `python SCRIPT`. A locked script is judged by its exit status, so the program must not end it."""

from __future__ import annotations

import ast
import os
import runpy
import sys
import traceback
from typing import NoReturn

EVENTS = os.environ["EVENTS"]
import threadsmith_unittest  # noqa: E402
from threadsmith_job import CHANGED, LAYOUT, LOCKED, PLAN, ROOT, Failure, emit, failure_of, in_project  # noqa: E402

del sys.argv[0]
script = os.path.abspath(sys.argv[0])
file = in_project(script)
exit_now = os._exit


def is_for_pytest(tree: ast.Module) -> bool:
    """Whether it holds tests that it would not run by itself, or hands them to pytest."""
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    calls = {ast.unparse(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call)}
    defined = [node for node in tree.body if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef))]
    functions = {node.name for node in defined if node.name.startswith("test")}
    classes = [node for node in defined if isinstance(node, ast.ClassDef)]
    cases = [node for node in classes if any(getattr(each, "name", "").startswith("test") for each in node.body)]
    calls_them = bool(
        (functions | {case.name for case in cases}) & names or {"globals", "vars", "locals", "dir"} & calls
    )
    runs_cases = not functions and any(call.endswith(("main", "Runner")) for call in calls)
    return "pytest.main" in calls or (bool(functions or cases) and not calls_them and not runs_cases)


def report(failure: Failure | None) -> None:
    if file in LAYOUT["tests"] and not threadsmith_unittest.counted:
        outcome = {"status": "failed", "failure": failure} if failure else {"status": "passed"}
        emit(type="finished", id=f"python {file}", file=file, **outcome)


def refuse_the_programs(frames: traceback.StackSummary) -> None:
    paths = [in_project(frame.filename) for frame in frames if frame.filename.startswith(ROOT)]
    if any(path != file and path not in LOCKED and (file in LOCKED or path in CHANGED) for path in paths):
        said = "The program exited in the middle of the tests."
        print(said, file=sys.stderr, flush=True)
        report({"error": said, "trace": []})
        exit_now(1)


def guarded_exit(status: int, pid: int = os.getpid()) -> NoReturn:
    if os.getpid() == pid:
        refuse_the_programs(traceback.extract_stack())
        report({"error": f"It ended with status {status}.", "trace": []} if status else None)
    exit_now(status)


def become(*arguments: str) -> NoReturn:
    os.execve(sys.executable, [sys.executable, *arguments], {**os.environ, "EVENTS": EVENTS})


if not os.path.isfile(script) or (file not in LOCKED and file not in PLAN["launchers"]):
    become(*sys.argv)
with open(script, "rb") as source:
    if sys.argv[1:] in ([], ["-v"]) and is_for_pytest(ast.parse(source.read(), script)):
        become(os.path.join(os.path.dirname(__file__), "run_tests.py"), "module", script)
# A test script may only be a launcher of other runners, which are to report.
if file not in LAYOUT["tests"] and file not in PLAN["launchers"]:
    os.environ["EVENTS"] = EVENTS
sys.path[0] = os.path.dirname(script)
sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]  # Nothing has replaced it yet.
threadsmith_unittest.watch()
os._exit = guarded_exit
try:
    runpy.run_path(script, run_name="__main__")
except SystemExit as error:
    refuse_the_programs(traceback.extract_tb(error.__traceback__))
    report({**failure_of(error), "error": f"It ended with status {error.code!r}."} if error.code else None)
    raise
except Exception as error:
    report(failure_of(error))
    raise
report(None)
