"""Calls a package's build backend (PEP 517 and 660): `backend.py ACTION FOLDER TOOLS OUT`. There is no network."""

import importlib
import json
import os
import re
import site
import sys
import zipfile
from email.parser import BytesParser
from pathlib import Path
from typing import Any

try:
    import tomllib
except ImportError:
    from pip._vendor import tomli as tomllib

# A repository arrives without its history. These are the ways to tell a build its version instead.
VERSION_SETTINGS = ["SETUPTOOLS_SCM_PRETEND_VERSION", "PDM_BUILD_SCM_VERSION", "PBR_VERSION"]
VERSION_SETTINGS += ["POETRY_DYNAMIC_VERSIONING_BYPASS", "UV_DYNAMIC_VERSIONING_BYPASS"]
EXTRA = re.compile(r"""(?: and )?\bextra == ['"]([^'"]+)['"](?: and )?""")


def load_backend(tools: str) -> Any:
    manifest = Path("pyproject.toml")
    system = tomllib.loads(manifest.read_text("utf-8-sig")).get("build-system", {}) if manifest.exists() else {}
    library = os.path.dirname(os.__file__)
    sys.path[:] = [path for path in sys.path if path.startswith(library) and "-packages" not in path]
    sys.meta_path[:] = [finder for finder in sys.meta_path if "distutils" not in type(finder).__module__]
    sys.modules.pop("_distutils_hack", None)
    site.addsitedir(tools)
    sys.path[:0] = map(os.path.abspath, system.get("backend-path", []))
    os.environ.update(PYTHONPATH=tools, PATH=f"{tools}/bin:{os.environ['PATH']}")
    if not os.path.exists("PKG-INFO"):
        for name in VERSION_SETTINGS:
            os.environ.setdefault(name, "0.0.0")
    module, _, member = system.get("build-backend", "setuptools.build_meta:__legacy__").partition(":")
    backend = importlib.import_module(module)
    return getattr(backend, member) if member else backend


def metadata_of(wheel: Path) -> dict[str, Any]:
    with zipfile.ZipFile(wheel) as archive:
        path = next(name for name in archive.namelist() if re.fullmatch(r"[^/]+\.dist-info/METADATA", name))
        fields = BytesParser().parsebytes(archive.read(path))
    requires: dict[str, list[str]] = {}
    for line in fields.get_all("Requires-Dist", []):
        extra = EXTRA.search(line)
        requires.setdefault(extra[1] if extra else "", []).append(EXTRA.sub("", line).rstrip("; "))
    return {"name": fields["Name"], "version": fields["Version"], "requires": requires}


def main(action: str, folder: str, tools: str, out: str) -> None:
    os.chdir(folder)
    backend = load_backend(tools)
    kind = "wheel" if action.endswith("wheel") or not hasattr(backend, "build_editable") else "editable"
    if action.startswith("requires"):
        answer: object = getattr(backend, f"get_requires_for_build_{kind}", list)()
    else:
        wheel = Path(out, getattr(backend, f"build_{kind}")(out))
        answer = metadata_of(wheel)
        if action == "metadata":
            wheel.unlink()
    Path(out, "answer.json").write_text(json.dumps(answer))


main(*sys.argv[1:])
