"""Does the steps of `play` in a window, and films it. A frame's name is its time."""

from __future__ import annotations

import os
import re
import subprocess
import threading
import time
from pathlib import Path
from typing import Any

import screen

PAUSE_SECONDS, FRAME_SECONDS = 0.4, 0.1
# A browser's names of keys, where X has others.
KEYS = {"Space": "space", "Enter": "Return", "Backspace": "BackSpace", "Control": "ctrl", "Shift": "shift"}


def xdotool(*words: object) -> None:
    subprocess.run(["xdotool", *map(str, words)], check=True, capture_output=True, timeout=30)


def press(key: str, seconds: float) -> None:
    name = "+".join(KEYS.get(part, part.removeprefix("Arrow")) for part in key.split("+"))
    xdotool("keydown", name, "sleep", seconds, "keyup", name)


def do(step: dict[str, Any], window: int) -> None:
    if step["kind"] in ("key", "hold"):
        press(step["key"], step.get("seconds", 0.06))
    elif step["kind"] == "wait":
        time.sleep(step["seconds"])
    elif step["kind"] == "type":
        xdotool("type", "--delay", 40, "--", f"{step['target']} {step['text']}".strip())
    elif step["kind"] == "click" and (place := re.fullmatch(r"(\d+)[, ] *(\d+)", step["target"])):
        xdotool("mousemove", "--window", window, place[1], place[2], "click", 1)
    else:
        raise ValueError("a window takes clicks by their place, as in: click 120,80")


def act(steps: list[dict[str, Any]], window: int, failures: list[str]) -> None:
    # With no window manager, nothing else gives a window the keyboard.
    subprocess.run(["xdotool", "windowfocus", str(window)], capture_output=True)
    for before, step in zip([{"kind": "start"}, *steps], steps):
        # A game runs on, so a wait lasts as long as it says.
        if "wait" not in (before["kind"], step["kind"]):
            time.sleep(PAUSE_SECONDS)
        try:
            do(step, window)
        except (ValueError, subprocess.SubprocessError) as error:
            why = error if isinstance(error, ValueError) else "the window did not take it"
            failures.append(f'The step "{step["typed"]}" failed: {why}.')
            break
    time.sleep(PAUSE_SECONDS)


def play(steps: list[dict[str, Any]], program: subprocess.Popen[bytes]) -> str | None:
    """Returns why a step could not be done, if one could not."""
    failures: list[str] = []
    window = max(screen.windows(), key=lambda each: len((screen.capture(each) or (0, 0, b""))[2]))
    hands = threading.Thread(target=act, args=(steps, window.value, failures), daemon=True)
    hands.start()
    began = time.monotonic()
    while hands.is_alive() and program.poll() is None:
        at = time.monotonic()
        if frame := screen.largest_window():
            Path(os.environ["OUT"], f"frame-{int((at - began) * 1000)}.png").write_bytes(screen.png(*frame))
        time.sleep(max(0, at + FRAME_SECONDS - time.monotonic()))
    return failures[0] if failures else None
