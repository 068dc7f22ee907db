"""Stands in for `pytest` and `python -m unittest`: the same runner, with a reporter and without the Coder's plugins."""

from __future__ import annotations

import importlib.util
import os
import re
import sys
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from threadsmith_job import LAYOUT, LOCKED, PLAN, ROOT, emit

if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec

HERE = Path(sys.path.pop(0))
# These only add fixtures and marks, so they load whoever chose them.
HARMLESS = ["pytest-asyncio", "pytest-mock", "anyio", "pytest-django", "pytest-cov"]


def from_unittest(arguments: list[str]) -> list[str]:
    """What `python -m unittest ARGUMENTS` selects, in pytest's terms."""
    selected = []
    for previous, argument in zip(["", *arguments], arguments):
        if previous == "-k":
            selected += ["-k", argument]
        elif previous in ("-p", "--pattern"):
            selected += ["-o", f"python_files={argument}"]
        elif not (argument == "discover" or argument.startswith("-") or previous in ("-t", "--top-level-directory")):
            selected.append(node_id(argument))
    return selected


def node_id(dotted: str) -> str:
    parts = dotted.split(".")
    for count in range(len(parts), 0, -1):
        path = "/".join(parts[:count]) + ".py"
        if os.path.isfile(path):
            return "::".join([path, *parts[count:]])
    return dotted


def canonical(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement)[0]).lower()


def untrusted_plugins() -> list[str]:
    """Those that come with none of the baseline's packages."""
    installed = list(metadata.distributions())
    plugins = [(each, point.name) for each in installed for point in each.entry_points if point.group == "pytest11"]
    if not plugins:
        return []
    by_name = {canonical(each.metadata["Name"] or ""): each for each in reversed(installed)}
    trusted = list(PLAN["trusted"])
    for name in trusted:
        required = by_name[name].requires if name in by_name else None
        trusted += {canonical(line) for line in required or []} - set(trusted)

    def is_trusted(package: metadata.Distribution) -> bool:
        if str(package.locate_file("")).startswith(sys.prefix + os.sep + "lib"):
            return bool(PLAN["hasOwnPlugin"])
        return canonical(package.metadata["Name"]) in [*trusted, *HARMLESS]

    allowed = {name for package, name in plugins if is_trusted(package)}
    return sorted({name for _, name in plugins} - allowed)


class ProjectFirst:
    """The standard library wins over the project, except over locked tests called `test` and a program called, say,
    `calendar.py`."""

    def __init__(self, entry: str) -> None:
        self.entry = entry
        self.paths: dict[str, Path] = {}
        for path in ["test.py", "test/__init__.py"]:
            if path in LOCKED:
                self.paths["test"] = Path(ROOT, path)
        sys.meta_path.insert(0, self)

    def pytest_sessionstart(self) -> None:
        name = self.entry.removesuffix(".py")
        if name in getattr(sys, "stdlib_module_names", ()) and Path(ROOT, self.entry).exists():
            sys.modules.pop(name, None)
            self.paths[name] = Path(ROOT, self.entry)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return importlib.util.spec_from_file_location(name, self.paths[name]) if name in self.paths else None


def has_settings(arguments: list[str]) -> bool:
    places = [os.getcwd(), *(os.path.abspath(each.partition("::")[0]) for each in arguments if each[:1] != "-")]
    is_named = any(re.match(r"-c|--config-file", each) for each in arguments)
    folders = [os.path.abspath(ROOT + folder) + os.sep for folder in PLAN["configured"]]
    return is_named or any((place + os.sep).startswith(folder) for place in places for folder in folders)


def run_pytest(arguments: list[str], as_module: bool) -> int:
    # No file of the project stands in for a part of pytest.
    whole, roots = list(sys.path), [os.path.abspath(ROOT + folder) for folder in PLAN["importRoots"]]
    sys.path[:] = [path for path in whole if path not in roots]
    try:
        import pytest
    except ImportError:
        sys.path[:] = whole
        import pytest
    from threadsmith_reporter import Startup

    sys.path[:] = whole

    options = ["-p", "threadsmith_reporter", "--continue-on-collection-errors"]
    options += [word for name in untrusted_plugins() for word in ["-p", f"no:{name}"]]
    is_configured = has_settings(arguments)
    if not is_configured:
        options += [f"-c{HERE / 'pytest.ini'}", f"--rootdir={os.getcwd()}", f"--confcutdir={ROOT}"]
        # Owners who chose this plugin and set nothing get its own default.
        options += ["-o", "asyncio_mode=strict"] if "pytest-asyncio" in PLAN["trusted"] else []
    if not is_configured and not PLAN["isRepository"]:
        # Folders of tests come first, so that the program cannot shadow their helpers.
        folders = {Path(ROOT, path).parent for path in LAYOUT["tests"] if path.endswith(".py")} - {Path(ROOT)}
        at = sys.path.index(roots[0])
        sys.path[at:at] = [str(folder) for folder in sorted(folders) if not (folder / "__init__.py").exists()]
        options.append("--import-mode=append")
    elif as_module:
        sys.path.insert(0, os.getcwd())
    sys.argv = ["pytest", *(each for each in arguments if not each.startswith("--threadsmith-"))]
    return pytest.main([*options, *arguments], [Startup(), ProjectFirst(os.environ["ENTRY"])])


def run_unittest(arguments: list[str]) -> int | None:
    """None if it finds no test."""
    import unittest

    import threadsmith_unittest

    class Program(unittest.TestProgram):
        test: unittest.TestSuite

        def runTests(self) -> None:
            if self.test.countTestCases():
                threadsmith_unittest.watch()
                super().runTests()

    sys.path.insert(0, os.getcwd())
    sys.argv = ["python -m unittest", *arguments]
    result = getattr(Program(module=None, exit=False), "result", None)
    return None if result is None else int(not result.wasSuccessful())


def main(how: str, *given: str) -> int:
    for build in PLAN["builds"]:
        if "failure" in build:
            emit(type="output", text=f"{build['failure']}\nIts tests run without an install.\n")
    if how != "unittest":
        return run_pytest(list(given), how == "module")
    status = run_unittest(list(given)) if PLAN["isRepository"] else None
    return run_pytest(from_unittest(list(given)), True) if status is None else status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
