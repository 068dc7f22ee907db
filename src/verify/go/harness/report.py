"""Runs `go test` with these arguments, and reports each result as it comes."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from typing import Any

from packages import Packages, emit, in_project, tests_in

STATUSES = {"pass": "passed", "fail": "failed", "skip": "skipped"}
PICKS_TESTS = re.compile(r"--?(test\.)?(run|skip|list|bench|fuzz|failfast)(=|$)")
FRAMING = re.compile(r"\s*(===|---) |(FAIL|PASS|ok)\b|exit status \d+$")
UNBUILT = re.compile(r"FAIL\s+(\S+) \[(build|setup) failed\]")
# A subtest is often named after its input, in which temporary folders, ports and pointers differ from run to run.
BY_CHANCE = re.compile(r"(/tmp/[^/]*?)\d{6,}|(127\.0\.0\.1:)\d{5}|\b(0x)[0-9a-f]{10,12}\b")
MOST_CHARS = 8000


def failure(text: str) -> dict[str, object]:
    # A test may log much before it fails, and a panic prints much after.
    start = text.find("panic: ") if "panic: " in text else max(len(text) - MOST_CHARS, 0)
    return {"error": text[start : start + MOST_CHARS], "trace": []}


class Package:
    def __init__(self, name: str, files: list[str], expects_all: bool) -> None:
        self.name = name
        self.files = [in_project(path) for path in files]
        self.homes = {test: in_project(path) for path in files for test in tests_in(path)}
        self.expects_all = expects_all
        self.printed: dict[str, list[str]] = defaultdict(list)
        self.results: dict[str, str | None] = {}

    def named(self, test: str) -> dict[str, str]:
        file = self.homes.get(test.split("/")[0]) or next(iter(self.files), self.name)
        steady = BY_CHANCE.sub(r"\1\2\3*", test)
        return {"id": f"{file}::{steady}", "file": file}

    def said(self, test: str) -> str:
        """A failure is told under the test, its subtest or its parent, or after them all."""
        related = (name for name in self.printed if name.startswith(f"{test}/") or test.startswith(f"{name}/"))
        return "".join(self.printed.get(test) or self.printed.get(next(related, ""), []))

    def finish(self, test: str, status: str, fallback: str = "The test failed.") -> None:
        self.results[test] = status
        if status == "failed":
            emit("finished", **self.named(test), status=status, failure=failure(self.said(test) or fallback))
            print(f"--- FAIL: {test}\n{''.join(self.printed.get(test, []))[-MOST_CHARS:]}", end="")
        else:
            emit("finished", **self.named(test), status=status)
            self.printed.pop(test, None)

    def hear(self, action: str, test: str, output: str) -> None:
        if output and not FRAMING.match(output):
            self.printed[test].append(output)
        if action == "run":
            self.results[test] = None
            emit("started", **self.named(test))
        elif action in STATUSES and test:
            self.finish(test, STATUSES[action])

    def unloadable(self, error: str) -> None:
        for file in self.files:
            emit("unloadable", file=file, failure={"error": error[:MOST_CHARS], "trace": []})
        if not self.files:
            emit("problem", text=error[:MOST_CHARS])

    def end(self, has_failed: bool) -> None:
        last_words = "".join(self.printed.get("", []))
        if has_failed and not self.results:
            return self.unloadable(last_words or "The package's tests ended before the first one.")
        for test in [test for test, status in self.results.items() if status is None]:
            self.finish(test, "failed", "The program exited in the middle of this test.")
        if has_failed and "failed" not in self.results.values():
            emit("problem", text=f"{self.name} failed outside its tests.\n{last_words[-1000:]}")
        # A TestMain may choose to run nothing. An example runs only if it states its output.
        is_choice = "TestMain" in self.homes and not has_failed
        for test in self.homes if self.expects_all else []:
            if test in self.results or test == "TestMain" or test.startswith("Example"):
                continue
            if is_choice:
                self.finish(test, "skipped")
            else:
                emit("listed", **self.named(test))


class Report:
    def __init__(self, go: str, args: list[str]) -> None:
        self.index = Packages(go, args)
        self.expects_all = not any(PICKS_TESTS.match(arg) for arg in args)
        self.running: dict[str, Package] = {}
        self.errors: dict[str, str] = defaultdict(str)
        self.broken: set[str] = set()
        self.building = ""
        self.has_ended_one = False

    def package(self, name: str) -> Package:
        if name not in self.running:
            self.running[name] = Package(name, self.index.files(name), self.expects_all)
        return self.running[name]

    def compiler_said(self, text: str, about: str = "") -> None:
        print(text, end="")
        if text.startswith("# "):
            self.building = text.split()[1].strip("[]")
        else:
            # The compiler's paths start from the working folder.
            placed = re.sub(r"^(vet: )?(\S+\.go)(?=:\d)", lambda found: in_project(found[2]), text)
            self.errors[about or self.building] += placed

    def unbuilt(self, name: str, culprit: str) -> None:
        self.package(name).unloadable(self.errors.get(culprit) or "".join(self.errors.values()))

    def hear(self, line: dict[str, Any]) -> None:
        action, name, test, output = (line.get(key, "") for key in ("Action", "Package", "Test", "Output"))
        if action == "build-output":
            return self.compiler_said(output, line["ImportPath"])
        if not name:
            return
        if not test:
            print(output, end="")
        if UNBUILT.match(output):
            self.broken.add(name)
        self.package(name).hear(action, test, output)
        if action in STATUSES and not test:
            self.has_ended_one = True
            if name in self.broken:
                self.unbuilt(name, line.get("FailedBuild", name))
            else:
                self.package(name).end(action == "fail")
            del self.running[name]

    def read(self, text: str) -> None:
        """Before Go 1.24, what the compiler says is not JSON."""
        if text.startswith('{"'):
            self.hear(json.loads(text))
        elif found := UNBUILT.match(text):
            self.has_ended_one = True
            self.unbuilt(found[1], found[1])
        else:
            self.compiler_said(text)


def go_test(go: str, args: list[str]) -> int:
    if args[:1] == ["-C"]:
        os.chdir(args[1])
        args = args[2:]
    env = {name: value for name, value in os.environ.items() if name != "EVENTS"}
    child = subprocess.Popen([go, "test", "-json", *args], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=env)
    report = Report(go, args)
    emit("began")
    for line in child.stdout or []:
        report.read(line.decode("utf-8", "replace"))
        sys.stdout.flush()
    if child.wait() != 0 and not report.has_ended_one and report.errors:
        emit("problem", text="".join(report.errors.values())[:MOST_CHARS])
    emit("ended")
    return child.returncode


if __name__ == "__main__":
    sys.exit(go_test(sys.argv[1], sys.argv[2:]))
