"""A pytest plugin that writes each result as it comes, so that those before a hang or an exit survive it.

PYTEST_DONT_REWRITE, since it is imported before pytest starts.
"""

from __future__ import annotations

import inspect
import os
import re
import unittest
from collections.abc import Generator
from typing import Any

import pytest

from threadsmith_job import (
    CHANGED,
    LOCKED,
    PLAN,
    ROOT,
    Failure,
    describe,
    emit,
    failure_of,
    in_project,
    judge_unittest_results,
    skipped_by_program,
    strictly,
)

SKIPS = (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest)
EXPLAINED_BY_PYTEST = re.compile("DocTest|Doctest|FixtureLookupError|UnexpectedException")
ADDED, FRESH = set(PLAN["added"]), set(PLAN["freshTests"])
Wrapper = Generator[None, Any, None]
outcome: dict[str, Any] = {}
files: dict[object, str] = {}


def cause_of(error: BaseException) -> BaseException:
    """pytest wraps what an import raises."""
    is_wrapped = isinstance(error, pytest.Collector.CollectError) or type(error).__name__ == "ConftestImportFailure"
    return (error.__cause__ or error.__context__ or error) if is_wrapped else error


def file_of(node: pytest.Item | pytest.Collector) -> str:
    path = getattr(node, "path", None) or node.fspath
    if path not in files:
        files[path] = in_project(path)
    return files[path]


def named(item: pytest.Item) -> dict[str, str]:
    file = file_of(item)
    return {"id": f"{file}::{item.nodeid.partition('::')[2] or item.name}", "file": file}


def report_conftest(file: str, error: BaseException) -> None:
    """Where no code of the program's had run, a variable that is not set is nothing that the Coder can mend."""
    failure = failure_of(error)
    frame = error.__traceback__
    while frame and frame.tb_next:
        frame = frame.tb_next
    is_unset = isinstance(error, KeyError) and frame is not None and frame.tb_frame.f_globals is vars(os)
    if is_unset and all(place.rpartition(":")[0] in LOCKED for place in failure["trace"]):
        remedy = f"Set {error.args[0]} under `env` in the repository's entry, or in the test command."
        emit(type="problem", text=f"{file} needs a variable that is not set. {failure['error']}", remedy=remedy)
    emit(type="unloadable", file=file, failure=failure)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--threadsmith-home", help="the folder whose tests are run")
    parser.addoption("--threadsmith-exact", action="store_true", help="account for each file that is named")


class Startup:
    """Registered before the settings are read, so that it hears why pytest does not start."""

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_cmdline_parse(self) -> Wrapper:
        _, error, _ = (yield).excinfo or (None, None, None)
        if error is not None and type(error).__name__ == "ConftestImportFailure":
            report_conftest(in_project(error.path), cause_of(error))
        elif error:
            failure = failure_of(error.__cause__ or error)
            text = "\n".join([f"pytest does not start. {failure['error']}", *failure["trace"][-3:]])
            may_be_program = CHANGED or failure["trace"] or isinstance(error.__cause__ or error, ImportError)
            remedy = "Upload settings for pytest, and versions of it and its plugins, that work together."
            emit(type="problem", text=text, **({} if may_be_program else {"remedy": remedy}))


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Wrapper:
    is_module = isinstance(collector, pytest.Module) and not isinstance(collector, pytest.Package)
    if is_module:
        enter_folder_of(collector)
        watch_import(collector)
    report = (yield).get_result()
    if is_module:
        leave_folder_of(collector)
    call: Any = getattr(report, "call", None)
    error = cause_of(call.excinfo.value) if call and call.excinfo else None
    failure: Failure | None
    if report.failed and error and type(call.excinfo.value).__name__ == "ConftestImportFailure":
        report_conftest(in_project(call.excinfo.value.path), error)
    elif report.failed:
        failure = failure_of(error) if error else {"error": str(report.longrepr)[-2000:], "trace": []}
        emit(type="unloadable", file=file_of(collector), failure=failure)
    elif report.skipped:
        file, failure = file_of(collector), skipped_by_program(error, SKIPS)
        if failure:
            emit(type="unloadable", file=file, failure=failure)
        elif is_listing(collector.config):
            emit(type="finished", id=file, file=file, status="skipped")


def watch_import(module: Any) -> None:
    collect = module.collect

    def watched() -> Any:
        emit(type="loading", file=file_of(module))
        try:
            return collect()
        except SystemExit as error:
            raise pytest.Collector.CollectError(describe(error)) from error
        finally:
            emit(type="loaded")

    module.collect = watched


def enter_folder_of(node: pytest.Item | pytest.Collector) -> None:
    if file_of(node) in PLAN["inside"]:
        os.chdir(ROOT + PLAN["inside"][file_of(node)])


def leave_folder_of(node: pytest.Item | pytest.Collector) -> None:
    if file_of(node) in PLAN["inside"]:
        os.chdir(node.config.invocation_params.dir)


def is_listing(config: pytest.Config) -> bool:
    """Under pytest-xdist, every worker collects every test."""
    worker: dict[str, str] = getattr(config, "workerinput", {})
    return worker.get("workerid", "gw0") == "gw0"


def is_the_programs(item: Any) -> bool:
    """An import can bring a function of the program's, called `test_something`, into a locked file."""
    code = getattr(getattr(item, "function", None), "__code__", None)
    path = code.co_filename.removeprefix(ROOT) if code else ""
    if path not in ADDED or path in LOCKED:
        return False
    # A locked test may be wrapped in a decorator of the program's.
    with open(ROOT + file_of(item), "rb") as source:
        return f"def {item.originalname}(".encode() not in source.read()


def is_elsewhere(item: pytest.Item, home: str | None) -> bool:
    """A folder with settings of its own gets a run of its own."""
    return home is not None and PLAN["homeOf"].get(file_of(item), home) != home


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> Wrapper:
    items[:] = [it for it in items if not (is_the_programs(it) or is_elsewhere(it, config.option.threadsmith_home))]
    collected = list(items)
    yield
    # The owners' filters were not written with the Tester's files in mind.
    kept = set(map(id, items))
    items += [item for item in collected if id(item) not in kept and file_of(item) in FRESH]
    if config.option.threadsmith_exact and is_listing(config):
        for file in sorted(set(map(file_of, collected)) - set(map(file_of, items))):
            emit(type="finished", id=file, file=file, status="skipped")


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_pyfunc_call(pyfuncitem: Any) -> Wrapper:
    test = pyfuncitem.obj
    # Plugins know their tests by the very function, so one that returns nothing is left as it is.
    if may_return(test):
        pyfuncitem.obj = strictly(test)
    yield
    pyfuncitem.obj = test


def may_return(test: Any) -> bool:
    try:
        return re.search(r"\breturn\b", inspect.getsource(test)) is not None
    except (OSError, TypeError):
        return False


def pytest_sessionstart() -> None:
    judge_unittest_results()
    emit(type="began")


def pytest_collection_finish(session: pytest.Session) -> None:
    for item in session.items if is_listing(session.config) else []:
        emit(type="listed", **named(item))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> Wrapper:
    test = named(item)
    outcome.clear()
    emit(type="started", **test)
    enter_folder_of(item)
    if not (yield).excinfo:
        emit(type="finished", **test, **{"status": "skipped", **outcome})
    leave_folder_of(item)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(call: pytest.CallInfo[None]) -> Wrapper:
    report = (yield).get_result()
    error = call.excinfo and call.excinfo.value
    failure: Failure | None = skipped_by_program(error, SKIPS)
    if report.failed:
        is_telling = not EXPLAINED_BY_PYTEST.search(type(error).__name__)
        failure = failure_of(error) if error and is_telling else {"error": str(report.longrepr)[-2000:], "trace": []}
    if "failure" in outcome:
        return
    if failure:
        outcome.update(status="failed", failure=failure)
    elif report.when == "call" and report.passed:
        outcome.update(status="passed")


def pytest_runtest_logreport(report: Any) -> None:
    """The owners' plugin may give a test another try."""
    if report.outcome == "rerun":
        outcome.clear()


def pytest_sessionfinish() -> None:
    emit(type="ended")
