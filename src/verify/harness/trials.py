"""Runs the tests again and again in one workspace: rigged, as they are, and with each planted fault.

Each trial reports to a folder of its own in $OUT. One that has no `status` there was not finished.
"""

from __future__ import annotations

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

SCRATCH, OUT = Path(os.environ["SCRATCH"]), Path(os.environ["OUT"])
PLAN = json.loads((SCRATCH / "layout.json").read_bytes())["trials"]
TICK = 0.02
# A trial hangs once it takes this many times as long as the tests do, and a moment more.
SLOWDOWN, MOMENT = 3, 1
PRINTED_BYTES = 20_000
written = 0


def write(files: dict[str, bytes]) -> None:
    """Caches go by a file's size and its time in seconds, so each write gets a later second."""
    global written
    written += 1
    for path, content in files.items():
        Path(path).write_bytes(content)
        os.utime(path, (time.time() + 2 * written,) * 2)


def results(folder: Path, status: str) -> set[str]:
    found = set()
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        for line in (folder / "events.jsonl").read_bytes().splitlines():
            event = json.loads(line)
            if event["type"] == "finished" and event["status"] == status:
                found.add(event["id"])
    return found


def run(name: str, files: dict[str, str], seconds: float = float("inf"), stop_at: set[str] | None = None) -> bool:
    """False if time ran out. It stops as soon as one of the tests `stop_at` fails."""
    folder = OUT / name
    folder.mkdir()
    before = {path: Path(path).read_bytes() for path in files}
    write({path: text.encode() for path, text in files.items()})
    env = {**os.environ, "OUT": str(folder), "EVENTS": str(folder / "events.jsonl")}
    deadline = time.monotonic() + seconds
    with open(SCRATCH / "printed", "w+b") as log:
        child = subprocess.Popen(["sh", SCRATCH / "tests.sh"], env=env, stdout=log, stderr=log, start_new_session=True)
        while child.poll() is None and time.monotonic() < deadline:
            if stop_at and stop_at & results(folder, "failed"):
                break
            time.sleep(TICK)
        is_in_time = child.poll() is not None or time.monotonic() < deadline
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()
        log.seek(max(0, log.seek(0, os.SEEK_END) - PRINTED_BYTES))
        (folder / "printed").write_bytes(log.read())
    write(before)
    if is_in_time:
        (folder / "status").write_text(str(child.returncode))
    return is_in_time


def main(plan: dict[str, Any], started: float) -> None:
    def left() -> float:
        return float(started + plan["seconds"] - time.time())

    if plan["control"]:
        run("control", plan["control"])
    began = time.monotonic()
    if not plan["faults"] or left() <= 0 or not run("clean", {}, left()):
        return
    usual = time.monotonic() - began
    passing, patience = results(OUT / "clean", "passed"), SLOWDOWN * usual + MOMENT
    for index, files in enumerate(plan["faults"]):
        allowed = min(patience, left())
        if allowed < usual:
            return
        if not run(str(index), files, allowed, passing) and allowed == patience:
            (OUT / str(index) / "status").write_text("hung")


main(PLAN, float(sys.argv[1]))
