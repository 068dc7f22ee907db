"""Runs `cargo test` with these arguments, and reports each result as it comes."""

from __future__ import annotations

import json
import os
import re
import select
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import Any

from libtest import Examples, Program
from project import CARGO, ENV, cannot_build, emit, failure, in_project, placed

HEADING = re.compile(r"   (?:Running .+ \((.+)\)|Doc-tests (\S+))$")
SILENCE_SECONDS = 1


def lines_of(fd: int, on_silence: Callable[[], None]) -> Iterator[str]:
    rest = b""
    while True:
        if not select.select([fd], [], [], SILENCE_SECONDS)[0]:
            on_silence()
        chunk = os.read(fd, 65536)
        *lines, rest = (rest + (chunk or b"\n")).split(b"\n")
        yield from (re.sub(r"\x1b(\[[\d;]*m|\(B)", "", line.decode("utf-8", "replace")) for line in lines)
        if not chunk:
            return


def talkative(args: list[str]) -> list[str]:
    """Only Cargo's usual output names each test program, and only libtest's usual output each test."""
    pairs = zip(["", *args], args)
    dropped = re.compile(r"-q|-v+|--(quiet|verbose|no-fail-fast|(message-)?format(=.*)?)")
    kept = [
        arg for before, arg in pairs if not dropped.fullmatch(arg) and not re.fullmatch("--(message-)?format", before)
    ]
    usual = ["--config", "term.quiet=false", "--config", "term.verbose=false"]
    return [*usual, "test", "--no-fail-fast", "--message-format", "json-diagnostic-short", *kept]


class Run:
    """One `cargo test`. If anything does not compile, it runs nothing."""

    def __init__(self, args: list[str]) -> None:
        self.artifacts: dict[str, dict[str, Any]] = {}
        self.errors: dict[str, str] = {}
        self.said: list[str] = []
        self.program: Program | None = None
        self.is_built = False
        self.results = 0
        child = subprocess.Popen([*CARGO, *talkative(args)], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=ENV)
        emit("began")
        for line in lines_of(child.stdout.fileno() if child.stdout else -1, self.fell_silent):
            self.read(line)
        self.status = child.wait()
        self.turn_to(None)
        emit("ended")

    def fell_silent(self) -> None:
        if self.program:
            self.program.fell_silent()

    def turn_to(self, program: Program | None) -> None:
        if self.program:
            self.program.end()
            self.results += len(self.program.reported)
        self.program = program

    def hear(self, message: dict[str, Any]) -> None:
        if message["reason"] == "build-finished":
            self.is_built = message["success"]
        elif message["reason"] == "compiler-artifact":
            target = message["target"]
            if message["executable"]:
                self.artifacts[os.path.basename(message["executable"])] = message
            if target["doctest"] and not in_project(target["src_path"]).startswith(".."):
                self.artifacts[f"doc {target['name'].replace('-', '_')}"] = message
        elif message["reason"] == "compiler-message" and message["message"]["level"] == "error":
            root, text = message["target"]["src_path"], placed(message["message"]["rendered"], message["manifest_path"])
            if text not in self.errors.get(root, ""):
                self.errors[root] = self.errors.get(root, "") + text
                print(text, end="")

    def read(self, line: str) -> None:
        if not self.is_built and line.startswith('{"reason":'):
            return self.hear(json.loads(line))
        print(line, flush=True)
        # A program that exits in mid-line leaves the next heading on that line.
        found = HEADING.search(line)
        artifact = found and self.artifacts.get(os.path.basename(found[1] or f"doc {found[2].replace('-', '_')}"))
        if found and artifact:
            if self.program:
                self.program.read(line[: found.start()].rstrip())
            self.turn_to(Program(artifact) if found[1] else Examples(artifact))
        elif self.program:
            self.program.read(line)
        elif self.said or line.startswith("error"):
            self.said.append(line)

    def cause(self) -> str:
        return "".join(self.errors.values()) or "\n".join(self.said)


def cargo_test(args: list[str]) -> int:
    run = Run(args)
    if run.status != 0 and not run.is_built:
        tests = {root: text for root, text in run.errors.items() if "/tests/" in root}
        for root, text in tests.items():
            emit("unloadable", file=in_project(root), failure=failure(text))
        if not tests or tests != run.errors:
            cannot_build(run.cause())
    return run.status


if __name__ == "__main__":
    sys.exit(cargo_test(sys.argv[1:]))
