"""Reports the results of unittest's own runner, which Django's is built on."""

from __future__ import annotations

import sys
import unittest
from typing import Any, Callable

from threadsmith_job import ROOT, Failure, emit, failure_of, in_project, judge_unittest_results, skipped_by_program

counted = 0


def file_of(module: str) -> str:
    path = getattr(sys.modules.get(module), "__file__", None)
    return in_project(path or module.replace(".", "/") + ".py")


def named(test: Any) -> dict[str, str]:
    """As pytest would name it."""
    if hasattr(test, "_dt_test"):
        file, name = in_project(test._dt_test.filename or test.id()), test.id()
    elif hasattr(test, "_testMethodName"):
        file, name = file_of(type(test).__module__), f"{type(test).__name__}::{test._testMethodName}"
    else:
        # A failure to set up a class or a module: "setUpClass (tests.test_a.Case)".
        name, _, owner = test.id().rstrip(")").partition(" (")
        module, _, case = (owner, "", "") if owner in sys.modules else owner.rpartition(".")
        file, name = file_of(module), f"{case}::{name}".lstrip(":")
    return {"id": f"{file}::{name}", "file": file}


class Watcher:
    """Hears what a result is told. A run within a test belongs to that test."""

    def __init__(self) -> None:
        self.result: Any = None
        self.test: Any = None
        self.outcome: dict[str, Any] = {}

    def startTest(self, test: Any) -> None:
        global counted
        counted += 1
        self.test, self.outcome = test, {}
        if type(test).__module__ != "unittest.loader":
            emit(type="started", **named(test))

    def stopTest(self, test: Any) -> None:
        if type(test).__module__ != "unittest.loader":
            emit(type="finished", **named(test), **{"status": "skipped", **self.outcome})
        elif "failure" in self.outcome:
            emit(type="unloadable", file=file_of(test._testMethodName), failure=self.outcome["failure"])
        else:
            file = file_of(test._testMethodName)
            emit(type="finished", id=file, file=file, status="skipped")
        self.test = None

    def settle(self, test: Any, status: str, failure: Failure | None = None) -> None:
        outcome = {"status": status, **({"failure": failure} if failure else {})}
        if self.test is None:
            emit(type="finished", **named(test), **outcome)
        elif "failure" not in self.outcome:
            self.outcome = outcome

    def addSuccess(self, test: Any) -> None:
        self.settle(test, "passed")

    def addError(self, test: Any, raised: Any) -> None:
        failure = failure_of(raised[1].with_traceback(raised[2]))
        if type(test).__module__ == "unittest.loader":
            failure["error"] = str(raised[1]).replace(ROOT, "").strip()[-1000:]
        self.settle(test, "failed", failure)

    addFailure = addError

    def addSubTest(self, test: Any, _: Any, raised: Any) -> None:
        if raised:
            self.addError(test, raised)

    def addSkip(self, test: Any, reason: str) -> None:
        failure = skipped_by_program(sys.exc_info()[1], (unittest.SkipTest,))
        self.settle(test, "failed" if failure else "skipped", failure)

    def addUnexpectedSuccess(self, test: Any) -> None:
        self.settle(test, "failed", {"error": "It was expected to fail, and passed.", "trace": []})


def watch() -> None:
    watcher = Watcher()
    judge_unittest_results()

    def told(name: str, original: Callable[..., Any]) -> Callable[..., Any]:
        def method(result: Any, *args: Any) -> Any:
            if name == "startTestRun" and watcher.result is None:
                watcher.result = result
                emit(type="began")
            elif name == "stopTestRun" and result is watcher.result:
                watcher.result = None
                emit(type="ended")
            elif result is watcher.result:
                getattr(watcher, name)(*args)
            return original(result, *args)

        return method

    for name in [
        "startTestRun",
        "stopTestRun",
        *(name for name in vars(Watcher) if hasattr(unittest.TestResult, name)),
    ]:
        if not name.startswith("_"):
            setattr(unittest.TestResult, name, told(name, getattr(unittest.TestResult, name)))
