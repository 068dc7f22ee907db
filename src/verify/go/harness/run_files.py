"""Runs the tests of these files, with the build tags that each asks for."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from packages import emit, go_list, in_project, test_files, tests_in

WITHIN = ["sh", os.path.join(os.path.dirname(__file__), "within.sh")]
GOS_OWN = re.compile(r"go1.*|goexperiment.*|unix|cgo|gccgo|race|[am]san|ignore")


def tags_of(path: str, platforms: set[str]) -> str:
    """Only the project's own tags: one that names a platform or a release would break the standard library."""
    line = re.search(r"^//go:build (.*)", Path(path).read_text("utf-8", "replace"), re.M)
    wanted = set(re.findall(r"(?<![!\w.])[\w.]+", line[1] if line else "")) - platforms
    return ",".join(sorted(tag for tag in wanted if not GOS_OWN.fullmatch(tag)))


def run(folder: str, tags: str, paths: list[str]) -> int:
    flags = [f"-tags={tags}"] if tags else []
    [listed] = [*go_list([*WITHIN, folder, "go"], [*flags, "."])] or [{}]
    built = {in_project(path) for path in test_files(listed)}
    foreign = [path for path in paths if Path(path).name in listed.get("IgnoredGoFiles", [])]
    for path in foreign:
        emit("finished", id=path, file=path, status="skipped")
    if foreign == paths:
        return 0
    names = [name for path in paths for name in tests_in(path)]
    only = [] if built <= set(paths) else ["-run", f"^({'|'.join(names)})$"]
    return subprocess.call([*WITHIN, folder, "go", "test", *flags, *only, "."])


def main(paths: list[str]) -> int:
    has_tags = any(tags_of(path, set()) for path in paths)
    platforms = set(re.findall(r"\w+", subprocess.getoutput("go tool dist list") if has_tags else ""))
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for path in paths:
        groups[os.path.dirname(path), tags_of(path, platforms)].append(in_project(path))
    return max(run(folder, tags, files) for (folder, tags), files in groups.items())


sys.exit(main(sys.argv[1:]))
