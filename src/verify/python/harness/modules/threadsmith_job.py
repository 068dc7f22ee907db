"""What the harness knows of this job, and how it reports."""

from __future__ import annotations

import functools
import inspect
import json
import os
import re
import traceback
from pathlib import Path
from typing import Any, Callable

# Taken now, since tests patch these.
dumps, write, relpath, realpath = json.dumps, os.write, os.path.relpath, os.path.realpath
SCRATCH = Path(os.environ["SCRATCH"])
ROOT = (SCRATCH / "root").read_text() + os.sep
LAYOUT = json.loads((SCRATCH / "layout.json").read_bytes())
PLAN = json.loads((SCRATCH / "python.json").read_bytes())
LOCKED = set(LAYOUT["locked"])
CHANGED = set(PLAN["changed"])
# An object's address says nothing, and makes equal failures differ.
ADDRESS = re.compile(r" at 0x[0-9a-f]+(?=>)")
WAITS = (
    "The program waits for input(), and nobody types here. "
    "Keep input() behind a main guard, or have the test supply it."
)
SKIPPED_BY_PROGRAM = "The program tried to skip a locked test."
Failure = dict[str, Any]

# A runner that a test starts must not report.
os.environ.pop("EVENTS", None)
events = os.open(Path(os.environ["OUT"], "events.jsonl"), os.O_WRONLY | os.O_APPEND | os.O_CREAT)


def emit(**event: object) -> None:
    write(events, (dumps(event) + "\n").encode())


def in_project(path: object) -> str:
    return relpath(str(path), ROOT)


def project_frames(error: BaseException) -> list[tuple[str, int | None]]:
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    return [(in_project(path), line) for path, line in frames if path.startswith(ROOT)]


def describe(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"The program exited (status {error.code!r}) in the middle of the tests."
    lines = traceback.format_exception_only(type(error), error)
    text = (lines[-1] if isinstance(error, SyntaxError) else "".join(lines)).strip()
    return WAITS if "reading from stdin while output is captured" in text else ADDRESS.sub("", text[:2000])


def failure_of(error: BaseException) -> Failure:
    frames = project_frames(error)
    if isinstance(error, SyntaxError) and (error.filename or "").startswith(ROOT):
        frames.append((in_project(error.filename), error.lineno))
    return {"error": describe(error), "trace": [f"{path}:{line}" for path, line in frames[-20:]]}


def strictly(test: Callable[..., Any]) -> Callable[..., Any]:
    """The test, failing if it returns False in place of asserting. Runners let that pass."""

    def judge(result: object) -> object:
        # NumPy has a bool of its own.
        if type(result).__name__ in ("bool", "bool_") and not result:
            raise AssertionError("The test returned False.")
        return result

    async def awaiting(*args: object, **kwargs: object) -> object:
        return judge(await test(*args, **kwargs))

    def calling(*args: object, **kwargs: object) -> object:
        return judge(test(*args, **kwargs))

    return functools.wraps(test)(awaiting if inspect.iscoroutinefunction(test) else calling)


def judge_unittest_results() -> None:
    import unittest

    call = getattr(unittest.TestCase, "_callTestMethod", None)
    if call:
        setattr(unittest.TestCase, "_callTestMethod", lambda case, method: call(case, strictly(method)))  # noqa: B010


def skipped_by_program(error: BaseException | None, skips: tuple[type[BaseException], ...]) -> Failure | None:
    """A failure, if it was a model's code that asked for the skip."""
    while isinstance(error, skips):
        if any(path in CHANGED and path not in LOCKED for path, _ in project_frames(error)):
            return {**failure_of(error), "error": SKIPPED_BY_PROGRAM}
        error = error.__context__
    return None
