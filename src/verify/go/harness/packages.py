"""Which file holds which test. Go's report names only the package."""

from __future__ import annotations

import json
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(os.environ["SCRATCH"], "go-root").read_text().strip()
NOT_CODE = re.compile(r"""\"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'|`[^`]*`|//.*|/\*[\s\S]*?\*/""")
TEST = re.compile(r"^func\s+((?:Test|Fuzz|Example)(?![a-z])\w*)\s*\(", re.M)
EVENTS = os.environ["EVENTS"]


def emit(kind: str, **fields: object) -> None:
    with open(EVENTS, "a", encoding="utf-8") as events:
        events.write(json.dumps({"type": kind, **fields}) + "\n")


def in_project(path: str) -> str:
    return os.path.relpath(Path(path).parent.resolve() / Path(path).name, ROOT)


def tests_in(path: str) -> list[str]:
    return TEST.findall(NOT_CODE.sub("", Path(path).read_text("utf-8", "replace")))


def go_list(go: list[str], args: list[str]) -> Iterator[dict[str, Any]]:
    rest = subprocess.run([*go, "list", "-e", "-find", "-json", *args], capture_output=True).stdout.decode().strip()
    while rest:
        found, end = json.JSONDecoder().raw_decode(rest)
        rest = rest[end:].lstrip()
        yield found


def test_files(listed: dict[str, Any]) -> list[str]:
    return [
        os.path.join(listed["Dir"], name) for key in ("TestGoFiles", "XTestGoFiles") for name in listed.get(key, [])
    ]


class Packages:
    """The test files of each package, under the build tags of one `go test`."""

    def __init__(self, go: str, args: list[str]) -> None:
        self.go = go
        pairs = zip(["", *args], args)
        self.flags = [arg for before, arg in pairs if re.match("--?tags(=|$)", arg) or re.fullmatch("--?tags", before)]
        self.known = {"command-line-arguments": [os.path.abspath(arg) for arg in args if arg.endswith("_test.go")]}
        self.look_up("./...")

    def look_up(self, pattern: str) -> None:
        self.known.update({each["ImportPath"]: test_files(each) for each in go_list([self.go], [*self.flags, pattern])})

    def files(self, package: str) -> list[str]:
        if package not in self.known:
            self.look_up(package)
        return self.known.get(package, [])
