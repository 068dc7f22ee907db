"""What the reporter needs to know of the job and of the project's files."""

from __future__ import annotations

import json
import os
import re
import shutil
from functools import cache
from pathlib import Path

ROOT = Path(os.environ["SCRATCH"], "rust-root").read_text().strip()
CARGO = [
    shutil.which("cargo", path=os.environ["REAL_PATH"]) or "cargo",
    *("--config", os.path.join(os.environ["SCRATCH"], "cargo", "sources.toml")),
]
ENV = {name: value for name, value in os.environ.items() if name != "EVENTS"}
MOST_CHARS = 8000
TOO_OLD = re.compile(r"requires rustc \d|is not stabilized in this version of Cargo|version of Cargo is older than")


def emit(kind: str, **fields: object) -> None:
    with open(os.environ["EVENTS"], "a", encoding="utf-8") as events:
        events.write(json.dumps({"type": kind, **fields}) + "\n")


def cannot_build(cause: str) -> None:
    """Cargo may find the toolchain too old. Unless a model changed a manifest, no Coder can mend that."""
    changed = json.loads(Path(os.environ["LAYOUT"]).read_text("utf-8"))["sources"]
    is_impasse = TOO_OLD.search(cause) and not any(path.endswith("Cargo.toml") for path in changed)
    remedy = {"remedy": "Install a newer Rust where the sandbox runs, and restart."} if is_impasse else {}
    emit("problem", text=cause[:2000], **remedy)


def failure(text: str) -> dict[str, object]:
    return {"error": text[:MOST_CHARS], "trace": []}


def in_project(path: str | Path) -> str:
    return os.path.relpath(path, ROOT)


@cache
def source(path: Path) -> str:
    return path.read_text("utf-8", "replace") if path.is_file() else ""


def file_of(root: str, test: str) -> str:
    """The file of the test's innermost module that has one."""
    file, folder = Path(root), Path(root).parent
    for name in test.replace("r#", "").split("::")[:-1]:
        folder /= name
        found = re.search(rf'(?:#\[path\s*=\s*"(.*)"\][^;{{]*)?\bmod\s+(?:r#)?{re.escape(name)}\s*;', source(file))
        if found and found[1]:
            file = file.parent / found[1]
            folder = file.parent
        elif found:
            file = next((each for each in (folder.with_suffix(".rs"), folder / "mod.rs") if each.is_file()), file)
    return in_project(file)


def from_workspace(path: str, manifest: str) -> str:
    """The compiler's paths start from the workspace's folder, which is the package's or one above it."""
    places = (folder / path for folder in Path(manifest).parents)
    return next((in_project(place) for place in places if os.path.isfile(os.path.normpath(place))), path)


def placed(text: str, manifest: str) -> str:
    return re.sub(r"(?<![^\s'])[\w.-][^\s':]*\.rs(?=:\d)", lambda found: from_workspace(found[0], manifest), text)
