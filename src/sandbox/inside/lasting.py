"""A working folder that outlasts its commands: takes the bot's changes, and tells what each command changed.

It is touched only between commands, when none of their processes is left to swap a folder for a link.
"""

import os
import shutil
import stat

from layout import Layout
from outputs import Found, Outputs, is_plain
from place import WORK
from wire import send

Stamp = tuple[int, int, int]
# New folders that only tools fill, by their names and by a file in them.
CLUTTER = (b"node_modules", b"__pycache__", b".git")
MARKERS = (b"/CACHEDIR.TAG", b"/pyvenv.cfg")


def stamp(found: os.stat_result) -> Stamp:
    return found.st_ino, found.st_size, found.st_ctime_ns


def clear(full: bytes) -> None:
    if os.path.isdir(full) and not os.path.islink(full):
        shutil.rmtree(full)
    elif os.path.lexists(full):
        os.unlink(full)


class LastingLayout(Layout):
    def __init__(self) -> None:
        super().__init__()
        self.stamps: dict[bytes, Stamp] = {}
        self.given_folders = {b""}

    def make_folder(self, path: bytes) -> None:
        if path not in self.folders:
            self.make_folder(os.path.dirname(path))
            full = os.path.join(WORK, path)
            if os.path.islink(full) or not os.path.isdir(full):
                clear(full)
        super().make_folder(path)
        self.given_folders.add(path)

    def add(self, path: bytes, data: bytes, kind: str) -> None:
        full = WORK + b"/" + path
        self.make_folder(os.path.dirname(path))
        clear(full)
        self.stamps.pop(path, None)
        if kind != "remove":
            self.write(path, data, kind)
            self.stamps[path] = stamp(os.lstat(full))

    def finish(self) -> None:
        """Waits for the file system's coarse clock to tick, or a quick change would leave a stamp as it was."""
        os.utime(WORK)
        then = os.stat(WORK).st_ctime_ns
        while os.stat(WORK).st_ctime_ns == then:
            os.utime(WORK)

    def walk(self) -> Found:
        folders = [b""]
        for folder in folders:
            os.chmod(WORK + b"/" + folder, 0o755)
            with os.scandir(WORK + b"/" + folder) as entries:
                for entry in entries:
                    path = folder + entry.name
                    if not entry.is_dir(follow_symlinks=False):
                        yield path, entry.stat(follow_symlinks=False)
                    elif path in self.given_folders or not (
                        entry.name in CLUTTER or any(os.path.lexists(entry.path + marker) for marker in MARKERS)
                    ):
                        folders.append(path + b"/")

    def report(self, outputs: Outputs) -> None:
        """A file that has become a link or a pipe counts as removed."""
        before, self.stamps, self.folders = self.stamps, {}, {b""}
        changed = []
        for path, found in self.walk():
            self.stamps[path] = now = stamp(found)
            if now == before.get(path):
                del before[path]
            elif stat.S_ISREG(found.st_mode) and is_plain(path):
                before.pop(path, None)
                changed.append((path, found))
        for path in filter(is_plain, before):
            send("removed", path)
        # The given files come first, so that a build's many outputs never crowd out an edit.
        outputs.bring("written", WORK, sorted(changed, key=lambda each: each[0] not in self))
