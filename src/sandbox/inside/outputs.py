"""Brings a job's files out, once none of its processes is left to swap one for a link."""

import os
import stat
from _collections_abc import Iterable, Iterator

from layout import Layout, contents
from wire import send

MOST_NOTES = 20
LONGEST_PATH = 512
Found = Iterator[tuple[bytes, os.stat_result]]


class Outputs:
    def __init__(self, limits: dict[str, int]) -> None:
        self.file_bytes = limits["fileBytes"]
        self.bytes_left = limits["totalBytes"]
        self.files_left = limits["files"]
        self.skipped = 0

    def skip(self, path: bytes, why: bytes) -> None:
        self.skipped += 1
        if self.skipped <= MOST_NOTES:
            send("skipped", path, why)

    def walk(self, root: bytes, given: Layout) -> Found:
        """Yields the path and status of each regular file, the shallowest first."""
        paths = [b""] if os.path.isdir(root) and not os.path.islink(root) else []
        for path in paths:
            full = os.path.join(root, path)
            found = os.lstat(full)
            if not is_plain(path):
                self.skip(ascii(path[:80])[2:-1].encode(), b"name")
            elif os.path.basename(path) == b"node_modules" and path not in given.folders:
                continue  # Installed packages would use up what one run may bring out.
            elif stat.S_ISDIR(found.st_mode):
                os.chmod(full, 0o700)
                paths += [os.path.join(path, name) for name in sorted(os.listdir(full))]
            elif stat.S_ISREG(found.st_mode):
                yield path, found
            elif path not in given:
                self.skip(path, b"link" if stat.S_ISLNK(found.st_mode) else b"special")

    def changed(self, root: bytes, given: Layout, changes_only: bool = False) -> Found:
        found = still_there(root, given) if changes_only else self.walk(root, given)
        return (each for each in found if not given.is_as_given(*each))

    def bring(self, kind: str, root: bytes, files: Iterable[tuple[bytes, os.stat_result]]) -> None:
        for path, found in files:
            full, size = root + b"/" + path, found.st_size
            if size > self.file_bytes:
                self.skip(path, b"large")
            elif size > self.bytes_left or self.files_left == 0:
                self.skip(path, b"many")
            else:
                self.bytes_left -= size
                self.files_left -= 1
                send(kind, path, contents(full))
        send("unnamed", b"%d" % max(0, self.skipped - MOST_NOTES), b"")


def still_there(root: bytes, given: Layout) -> Found:
    """Those of the given files that are regular ones, and reached through no link."""
    folders = {path: os.path.join(root, path).rstrip(b"/") for path in given.folders}
    real = {path for path, full in folders.items() if os.path.realpath(full) == full}
    for path in given.inodes:
        try:
            if path.rpartition(b"/")[0] in real and stat.S_ISREG((found := os.lstat(root + b"/" + path)).st_mode):
                yield path, found
        except OSError:
            pass


def is_plain(path: bytes) -> bool:
    text = path.decode(errors="surrogateescape")
    return len(path) <= LONGEST_PATH and text.isprintable() and "\\" not in text
