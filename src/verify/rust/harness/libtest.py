"""Reads what one test program prints. Its JSON form needs RUSTC_BOOTSTRAP, which build scripts notice."""

from __future__ import annotations

import os
import re
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

from project import ENV, emit, failure, file_of, from_workspace, in_project, placed, source

STATUSES = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
RESULT = re.compile(r"\btest (.+?)(?: - (?:should panic|compile(?: fail)?))? \.\.\. (?:(ok|FAILED|ignored)(?:$|,))?")
EXAMPLE = re.compile(r"(.+?) - (.*?) ?\(line (\d+)\)")
FAILURES = re.compile(r"^failures:\n((?:    .+\n)+)\ntest result: ", re.M)
SECTION = re.compile(r"^---- (.+) stdout ----\n((?s:.*?))(?=^---- .+ stdout ----$|^(?:failures|successes):$)", re.M)


class Program:
    """One compiled target, from Cargo's message about it."""

    def __init__(self, artifact: dict[str, Any]) -> None:
        self.artifact = artifact
        self.root, self.manifest = artifact["target"]["src_path"], artifact["manifest_path"]
        self.lines: list[str] = []
        self.heard: dict[str, str | None] = {}
        self.reported: set[str] = set()
        self.has_begun = self.has_ended = self.is_explaining = False
        self.listed: list[str] | None = None

    def named(self, test: str) -> dict[str, str]:
        file = file_of(self.root, test)
        return {"id": f"{file}::{test}", "file": file}

    def finish(self, test: str, status: str, said: str = "") -> None:
        if test in self.reported:
            return
        self.reported.add(test)
        panic = re.search(r"^thread .* panicked at ", said, re.M)
        error = placed(said[panic.start() if panic else 0 :], self.manifest) or "The test failed."
        emit(
            "finished", **self.named(test), status=status, **({"failure": failure(error)} if status == "failed" else {})
        )

    def result(self, test: str, status: str | None) -> None:
        self.heard[test] = status
        if status in ("passed", "skipped"):
            self.finish(test, status)

    def read(self, line: str) -> None:
        self.lines.append(line)
        if re.search(r"running \d+ tests?$", line) and not self.is_explaining:
            self.has_begun, self.has_ended = True, False
        elif line.startswith("test result: "):
            self.has_ended, self.is_explaining = True, False
        elif line in ("failures:", "successes:"):
            self.is_explaining = True
        elif not self.is_explaining and (found := RESULT.search(line)):
            # Tools such as trybuild print lines of this form too, with verdicts of their own.
            if found[2] or re.fullmatch(r"[\w:#]+", found[1]) or EXAMPLE.fullmatch(found[1]):
                self.result(found[1], STATUSES.get(found[2]))

    def alone(self, *args: str) -> subprocess.CompletedProcess[str]:
        folder = os.path.dirname(self.manifest)
        env = {**ENV, "CARGO_MANIFEST_DIR": folder}
        command = [self.artifact["executable"], *args]
        return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, errors="replace")

    def unheard(self) -> list[str]:
        if self.listed is None:
            self.listed = re.findall(r"^(.+): test$", self.alone("--list").stdout, re.M)
        return [test for test in self.listed if self.heard.get(test) in (None, "awaited")]

    def fell_silent(self) -> None:
        """Tests start in the order of the list, so the first without a result is the one to blame for a hang."""
        for test in self.unheard()[:1] if self.has_begun and not self.has_ended else []:
            self.heard.setdefault(test, "awaited")
            emit("started", **self.named(test))

    def settle(self) -> None:
        """A result that other output broke up is taken from the closing list of failures."""
        text = "\n".join(self.lines)
        sections = dict(SECTION.findall(text))
        failed = [name.strip() for names in FAILURES.findall(text) for name in names.splitlines()]
        for test, status in {**self.heard, **dict.fromkeys(failed, "failed")}.items():
            self.finish(test, "skipped" if status == "awaited" else status or "passed", sections.get(test, ""))

    def find_culprits(self) -> None:
        """Tests run side by side, so only running each alone tells which of them ended the program."""
        self.heard = {test: status for test, status in self.heard.items() if test in self.reported}
        culprits = 0
        for test in self.unheard():
            emit("started", **self.named(test))
            run = self.alone("--exact", test)
            counts = re.search(r"^test result: ok\. (\d)", run.stdout, re.M)
            if counts and run.returncode == 0:
                self.finish(test, "passed" if counts[1] == "1" else "skipped")
                continue
            culprits += 1
            said = dict(SECTION.findall(run.stdout)).get(test)
            self.finish(test, "failed", said or f"The program exited in the middle of this test.\n{run.stderr}")
        if culprits == 0:
            emit("problem", text=f"The tests of {in_project(self.root)} ended early.\n{self.last_words()}")

    def last_words(self) -> str:
        return "\n".join(self.lines[-20:])

    def end(self) -> None:
        has_failed = any(line.startswith("error: test failed, to rerun") for line in self.lines)
        if self.has_ended:
            self.settle()
        elif self.has_begun:
            self.find_culprits()
        elif re.search(r"harness\s*=\s*false", source(Path(self.manifest))):
            self.finish("main", "failed" if has_failed else "passed", self.last_words())
        else:
            error = f"The program ended before its first test.\n{self.last_words()}"
            emit("unloadable", file=in_project(self.root), failure=failure(error))


class Examples(Program):
    """A library's doc tests. They are named by their place among their item's, since lines move."""

    def result(self, test: str, status: str | None) -> None:
        self.heard[test] = status

    def fell_silent(self) -> None:
        pass

    def named(self, test: str) -> dict[str, str]:
        return self.names.get(test) or super().named(test)

    def end(self) -> None:
        self.names: dict[str, dict[str, str]] = {}
        counts: Counter[str] = Counter()
        for found in sorted(filter(None, map(EXAMPLE.fullmatch, self.heard)), key=lambda each: int(each[3])):
            file = from_workspace(found[1], self.manifest)
            item = re.sub(r"<.*>|threadsmith_kept_\d+::", "", found[2])
            stem = f"{file}::{item}{' ' if item else ''}"
            counts[stem] += 1
            self.names[found[0]] = {"id": f"{stem}(example {counts[stem]})", "file": file}
        if self.has_ended:
            self.settle()
        else:
            emit("unloadable", file=in_project(self.root), failure=failure(placed(self.last_words(), self.manifest)))
