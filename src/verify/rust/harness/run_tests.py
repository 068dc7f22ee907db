"""`suite FOLDER...` runs the whole of those workspaces, and `files PATH...` the targets that start at those files."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any

from project import CARGO, ENV, ROOT, cannot_build, emit, failure, in_project
from report import Run

Json = dict[str, Any]


def metadata(folder: str) -> Json:
    """Cargo takes its settings from the working folder, so this stays there."""
    os.chdir(folder)
    result = subprocess.run([*CARGO, "metadata", "--no-deps", "--format-version", "1"], capture_output=True, env=ENV)
    if result.returncode != 0:
        cannot_build(result.stderr.decode("utf-8", "replace"))
        sys.exit(result.returncode)
    workspace: Json = json.loads(result.stdout)
    return workspace


def run_target(package: Json, target: Json, flags: list[str]) -> Run:
    run = Run(["--manifest-path", package["manifest_path"], *flags])
    if run.status != 0 and not run.is_built and "requires the features" not in run.cause():
        emit("unloadable", file=in_project(target["src_path"]), failure=failure(run.cause()))
    return run


def flags_of(target: Json) -> list[list[str]]:
    [kind, *_] = target["kind"]
    own = [f"--{kind}", target["name"]] if kind in ("bin", "test", "example", "bench") else ["--lib"]
    return [own] * target["test"] + [["--doc"]] * target["doctest"]


def members(workspace: Json) -> list[Json]:
    """The default members, if the owners chose them. Fuzzers need a runner of their own."""
    chooses = "default-members" in Path(workspace["workspace_root"], "Cargo.toml").read_text("utf-8")
    chosen = workspace.get("workspace_default_members") if chooses else None
    packages = [each for each in workspace["packages"] if not (each["metadata"] or {}).get("cargo-fuzz")]
    return [each for each in packages if not chosen or each["id"] in chosen]


def suite(folder: str) -> int:
    workspace = metadata(os.path.join(ROOT, folder))
    packages = members(workspace)
    left_out = [f"--exclude={each['name']}" for each in workspace["packages"] if each not in packages]
    whole = Run(["--workspace", *left_out])
    if whole.is_built or whole.status == 0:
        return whole.status
    if not whole.errors:
        cannot_build(whole.cause())
        return whole.status
    # Cargo gives up at the first target that does not compile. The others may still have results.
    causes = [
        run_target(package, target, flags).cause()
        for package in packages
        for target in package["targets"]
        for flags in flags_of(target)
    ]
    if not any(error in cause for error in whole.errors.values() for cause in causes):
        cannot_build(whole.cause())
    return whole.status


@cache
def package_in(folder: Path) -> Json:
    manifest = str(folder / "Cargo.toml")
    return next((each for each in metadata(str(folder))["packages"] if each["manifest_path"] == manifest), {})


def target_at(package: Json, path: Path) -> Json | None:
    return next((each for each in package["targets"] if os.path.normpath(each["src_path"]) == str(path)), None)


def file(name: str) -> int:
    path = Path(ROOT, name)
    folder = next((each for each in path.parents if (each / "Cargo.toml").is_file()), Path(ROOT))
    package = package_in(folder)
    if not package:
        emit(
            "unloadable",
            file=in_project(path),
            failure=failure("This file lies in no package, so Cargo cannot run it."),
        )
        return 1
    os.chdir(folder)
    target = target_at(package, path)
    if target is None:
        # The package lists its tests by hand, or this one lies outside tests/.
        target = {"name": "_".join(path.relative_to(folder).with_suffix("").parts), "src_path": str(path)}
        with open("Cargo.toml", "a", encoding="utf-8") as manifest:
            manifest.write(f"\n[[test]]\nname = {json.dumps(target['name'])}\npath = {json.dumps(str(path))}\n")
    features = [f"--features={feature}" for feature in target.get("required-features", [])]
    run = run_target(package, target, ["--test", target["name"], *features])
    if run.status == 0 and run.results == 0 and "cfg(" in path.read_text("utf-8", "replace"):
        emit("finished", id=in_project(path), file=in_project(path), status="skipped")
    return run.status


sys.exit(max(map(suite if sys.argv[1] == "suite" else file, sys.argv[2:])))
