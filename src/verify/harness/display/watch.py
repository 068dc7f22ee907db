"""Runs a command. If it opens a window: photographs it once it has settled or `$PLAY` is done, and ends the command."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import screen
from play import play

GLANCE_SECONDS = 0.1
STILL_SECONDS = 1.2
# A game or a clock never keeps still, and a turtle needs a while to draw.
LONGEST_SECONDS = 5


def is_blank(frame: screen.Frame) -> bool:
    pixels = frame[2]
    return pixels == pixels[:4] * (len(pixels) // 4)


def watch(program: subprocess.Popen[bytes], longest_seconds: float) -> screen.Frame | None:
    """The last sight of the window, when it has settled or the program has ended."""
    last: screen.Frame | None = None
    opened = changed = 0.0
    while program.poll() is None:
        frame, now = screen.largest_window(), time.monotonic()
        # A closing window goes blank, and so is one that has yet to be painted.
        if frame and frame != last and (not last or is_blank(last) or not is_blank(frame)):
            last, changed, opened = frame, now, opened or now
        if last and (now - opened > longest_seconds or (now - changed > STILL_SECONDS and not is_blank(last))):
            break
        time.sleep(GLANCE_SECONDS)
    return last


program = subprocess.Popen(sys.argv[1:])
steps = os.environ.get("PLAY")
picture = watch(program, STILL_SECONDS if steps else LONGEST_SECONDS)
if picture and steps and program.poll() is None:
    visit: dict[str, object] = {"faults": [], "failedStep": play(json.loads(steps), program)}
    Path(os.environ["OUT"], "visit.json").write_text(json.dumps(visit))
    picture = screen.largest_window() or picture
if picture:
    Path(os.environ["OUT"], "window.png").write_bytes(screen.png(*picture))
status = program.poll() or 0
program.send_signal(signal.SIGKILL)
sys.exit(status if status >= 0 else 128 - status)
