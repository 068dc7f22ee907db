"""Lays out a job's working folder, and later tells which of its files are still as they were given."""

import os
import stat
import sys

from place import WORK


def contents(path: bytes) -> bytes:
    if not os.access(path, os.R_OK):
        os.chmod(path, 0o600)
    with open(path, "rb", buffering=0) as file:
        return file.read()


class Layout:
    def __init__(self) -> None:
        self.base = b""
        self.folders = {b""}
        self.sent: dict[bytes, bytes] = {}
        self.inodes: dict[bytes, int] = {}
        self.finished_ns = 0

    def __contains__(self, path: bytes) -> bool:
        return path in self.inodes

    def make_folder(self, path: bytes) -> None:
        if path in self.folders:
            return
        self.make_folder(os.path.dirname(path))
        full = os.path.join(WORK, path)
        # Where the file system ignores case, it may be there under another spelling.
        if os.path.islink(full) or not os.path.isdir(full):
            os.mkdir(full)
        self.folders.add(path)

    def write(self, path: bytes, data: bytes, kind: str) -> None:
        """Never through a link, nor over anything."""
        full = WORK + b"/" + path
        try:
            self.make_folder(path.rpartition(b"/")[0])
            if kind == "link":
                os.symlink(data, full)
                self.inodes[path] = 0
                return
            with open(full, "xb") as file:
                file.write(data)
                file.flush()
                if kind == "executable" or data.startswith(b"#!"):
                    os.fchmod(file.fileno(), 0o755)
                self.inodes[path] = os.fstat(file.fileno()).st_ino
        except FileExistsError:
            sys.exit(f"{path.decode()!r} clashes with another file or link of the project.")

    def add(self, path: bytes, data: bytes, kind: str) -> None:
        self.write(path, data, kind)
        self.sent[path] = data

    def copy(self, base: bytes, omit: set[bytes]) -> tuple[int, int, int]:
        """Returns how many files the base holds, their bytes, and the time of the last change in milliseconds."""
        self.base = base
        files = size = changed_ns = 0
        folders = [b""]
        for folder in folders:
            for entry in os.scandir(os.path.join(base, folder)):
                path, found = folder + entry.name, entry.stat(follow_symlinks=False)
                if stat.S_ISDIR(found.st_mode):
                    folders.append(path + b"/")
                    continue
                files, size, changed_ns = files + 1, size + found.st_size, max(changed_ns, found.st_mtime_ns)
                if path in omit or path in self:
                    continue
                if stat.S_ISLNK(found.st_mode):
                    self.write(path, os.readlink(entry.path), "link")
                elif stat.S_ISREG(found.st_mode):
                    with open(entry.path, "rb", buffering=0) as file:
                        self.write(path, file.read(), "executable" if found.st_mode & 0o100 else "file")
        return files, size, changed_ns // 1_000_000

    def finish(self) -> None:
        """Reads the file system's own clock, which is coarser than the process's."""
        os.utime(WORK)
        self.finished_ns = os.stat(WORK).st_ctime_ns

    def is_as_given(self, path: bytes, found: os.stat_result) -> bool:
        if not self.inodes.get(path):
            return False
        # No program can set this time back, so most files need not be read.
        if found.st_ino == self.inodes[path] and found.st_ctime_ns < self.finished_ns:
            return True
        given = self.sent[path] if path in self.sent else contents(os.path.join(self.base, path))
        return found.st_size == len(given) and contents(os.path.join(WORK, path)) == given
