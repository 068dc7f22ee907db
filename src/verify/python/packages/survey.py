"""Runs in the sandbox. Says what its Python is, and which of the requirements on standard input apply and are met."""

from __future__ import annotations

import json
import platform
import sys
from importlib import metadata

from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet

# Models list the standard library as if it were packages.
BUILT_IN = {name.lower().replace("_", "-") for name in getattr(sys, "stdlib_module_names", ())}
BUILT_IN |= {"tk", "tkinter", "python"}
NEWEST_GLIBC = 40


def state_of(name: str, line: str) -> str:
    try:
        wanted = Requirement(line)
        if name in BUILT_IN or (wanted.marker and not wanted.marker.evaluate()):
            return "needless"
        fits = wanted.specifier.contains(metadata.version(name), prereleases=True)
        return "present" if fits and not wanted.extras else "lacking"
    except (metadata.PackageNotFoundError, ValueError):
        return "lacking"


def is_this_python(versions: str) -> bool:
    try:
        return SpecifierSet(versions).contains(platform.python_version(), prereleases=True)
    except InvalidSpecifier:
        return True


def uv_platform() -> str | None:
    if sys.platform != "linux":
        return None
    library, version = platform.libc_ver()
    if library != "glibc":
        return f"{platform.machine()}-unknown-linux-musl"
    minor = min(int(version.split(".")[1]), NEWEST_GLIBC)
    return f"{platform.machine()}-manylinux_2_{minor if minor >= 31 else 28 if minor >= 28 else 17}"


asked = json.load(sys.stdin)
answer = {
    "states": [state_of(each["name"], each["line"]) for each in asked["requirements"]],
    "suits": [is_this_python(versions) for versions in asked["pythons"]],
    "version": platform.python_version(),
    "platform": uv_platform(),
}
json.dump(answer, sys.stdout)
