"""Gives pytest's tests the fixtures `app_url` and `page`. ../../../browser/harness/pages.mjs judges a page alike."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

ENV = dict(os.environ)
ASSETS = ("script", "stylesheet", "image", "font", "media")
DESK, PHONE = {"width": 1024, "height": 768}, {"width": 390, "height": 760}
faults: list[str] = []
if "PLAYWRIGHT_PY" in ENV:
    sys.path.append(ENV["PLAYWRIGHT_PY"])


@pytest.fixture
def app_url() -> Iterator[str]:
    """The address of the app, started afresh for this test."""
    if "APP_START" not in ENV:
        raise RuntimeError("The program is no app that listens on a port.")
    command = ["node", f"{ENV['RUNNER']}/browser/harness/serve.mjs"]
    with subprocess.Popen(command, env=ENV, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdin and server.stdout
        said = server.stdout.readline()
        if not said.startswith("http"):
            raise RuntimeError(said + server.stdout.read())
        yield said.strip()
        server.stdin.close()


def watch(page: Any, base: str) -> None:
    def on_console(message: Any) -> None:
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(f"Console error: {message.text}")

    def on_response(response: Any) -> None:
        request, path = response.request, response.url.removeprefix(base)
        is_missing = response.status == 404 and request.resource_type in ASSETS
        if path != "/favicon.ico" and (response.status >= 500 or is_missing):
            faults.append(f"{request.method} {path} gave status {response.status}.")

    page.on("pageerror", lambda error: faults.append(f"Console error: {error.name}: {error.message}"))
    page.on("console", on_console)
    page.on("response", on_response)


def portray(page: Any, test: str) -> None:
    kept, picture, note = Path(ENV["OUT"], "page.worth"), page.screenshot(), re.match(r"test_n(\d+)", test)
    worth = int(note[1] if note else 0) * 10**9 + len(picture)
    if not kept.exists() or worth > int(kept.read_text()):
        kept.write_text(str(worth))
        kept.with_name("page.png").write_bytes(picture)
        page.set_viewport_size(PHONE)
        page.wait_for_timeout(200)
        page.screenshot(path=kept.with_name("phone.png"))


@pytest.fixture
def page(app_url: str, request: pytest.FixtureRequest) -> Iterator[Any]:
    """A Playwright page, not yet loaded, whose addresses start at the app."""
    sync_api = __import__("playwright.sync_api").sync_api
    sync_api.expect.set_options(timeout=10_000)
    with sync_api.sync_playwright() as playwright:
        options = ["--no-zygote", "--in-process-gpu"]
        program = shutil.which("chrome-headless-shell") or shutil.which("chromium")
        try:
            browser = playwright.chromium.launch(executable_path=program, args=options)
        except sync_api.Error:
            # Now and then Chromium crashes as it starts, which is no fault of the page.
            browser = playwright.chromium.launch(executable_path=program, args=options)
        opened = browser.new_context(viewport=DESK, base_url=app_url).new_page()
        opened.set_default_timeout(10_000)
        watch(opened, app_url)
        yield opened
        is_held = re.search(r"(^|[._-])held[._-]", request.node.path.name, re.IGNORECASE)
        if "PORTRAY" in ENV and not is_held and opened.url != "about:blank":
            with contextlib.suppress(sync_api.Error):
                portray(opened, request.node.name)


@pytest.hookimpl(trylast=True)
def pytest_runtest_call() -> None:
    """Runs once the test's own function has passed."""
    if faults:
        pytest.fail("\n".join(dict.fromkeys(faults)), pytrace=False)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_setup() -> Generator[None, None, None]:
    faults.clear()
    yield
