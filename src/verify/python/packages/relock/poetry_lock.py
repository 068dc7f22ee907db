"""`poetry lock` that runs nothing, and asks only the indexes in $INDEXES: `poetry_lock.py POETRY ROOT`."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any, NoReturn

sys.path.insert(0, sys.argv[1])

from cleo.io.null_io import NullIO
from poetry.config.config import Config
from poetry.core.factory import Factory
from poetry.installation import Installer
from poetry.packages import Locker
from poetry.packages.direct_origin import DirectOrigin
from poetry.repositories import RepositoryPool
from poetry.repositories.exceptions import RepositoryError
from poetry.repositories.legacy_repository import LegacyRepository
from poetry.repositories.repository_pool import Priority
from poetry.utils.env import NullEnv
from requests import RequestException

ROOT = Path(sys.argv[2]).resolve()
INDEXES = os.environ["INDEXES"].split()


class Mirror(LegacyRepository):  # type: ignore[misc]  # Poetry's types are not installed.
    """One of the operator's indexes, whose packages are written down as those of the owners' source, or of PyPI."""

    def __init__(self, name: str, url: str, owners_url: str | None) -> None:
        super().__init__(name, url)
        self.origin = ("legacy", owners_url.rstrip("/"), name) if owners_url else (None, None, None)

    def labelled(self, package: Any) -> Any:
        package._source_type, package._source_url, package._source_reference = self.origin
        return package

    def package(self, *args: Any, **named: Any) -> Any:
        return self.labelled(super().package(*args, **named))

    def _package(self, *args: Any, **named: Any) -> Any:
        return self.labelled(super()._package(*args, **named))


def pool_for(sources: list[dict[str, str]]) -> RepositoryPool:
    pool = RepositoryPool()
    has_primary = any(source.get("priority", "primary") == "primary" for source in sources)
    if not has_primary and all("url" in source for source in sources):
        sources = [*sources, {"name": "PyPI"}]
    for source in sources:
        url = source.get("url")
        same = [index for index in INDEXES if url and index.rstrip("/").endswith(url.split("//")[-1].rstrip("/"))]
        for at, index in enumerate(same[:1] or (INDEXES[:1] if url else INDEXES)):
            name = source["name"] if url else f"PyPI{at or ''}"
            pool.add_repository(Mirror(name, index, url), priority=Priority[source.get("priority", "primary").upper()])
    return pool


def refuse(*_: Any, **__: Any) -> NoReturn:
    print("Out of reach: A dependency comes from outside the registry, or must be built to be read.", file=sys.stderr)
    os._exit(1)


def main() -> None:
    from_directory = DirectOrigin.get_package_from_directory
    DirectOrigin.get_package_from_directory = staticmethod(
        lambda folder: from_directory(folder) if folder.resolve().is_relative_to(ROOT) else refuse()
    )
    for kind in ["file", "url", "vcs"]:
        setattr(DirectOrigin, f"get_package_from_{kind}", refuse)
    project = Factory().create_poetry(Path.cwd())
    locker = Locker(Path("poetry.lock").resolve(), project.pyproject.data)
    pool = pool_for(project.local_config.get("source", []))
    installer = Installer(NullIO(), NullEnv(), project.package, locker, pool, Config.create())
    sys.addaudithook(lambda event, _: event == "subprocess.Popen" and refuse())
    installer.lock(update=False).run()


try:
    main()
except (RepositoryError, RequestException, ConnectionError) as error:
    sys.exit(f"Failed to fetch: {error}")
except Exception as error:
    sys.exit(f"No solution found: {error}")
