"""Frames to and from the bot: a line of `kind name-size data-size`, the name, the data. See ../wire.ts."""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # Importing `typing` would slow every run.
if TYPE_CHECKING:
    from collections.abc import Iterator


def receive() -> Iterator[tuple[str, bytes, bytes]]:
    """Yields the frames of a job. Ends the supervisor if the bot goes away first."""
    source = sys.stdin.buffer
    for line in source:
        kind, name_size, data_size = line.decode().split()
        if kind == "run":
            return
        yield kind, source.read(int(name_size)), source.read(int(data_size))
    sys.exit(1)


def send(kind: str, name: bytes = b"", data: bytes = b"") -> None:
    sys.stdout.buffer.write(b"%s %d %d\n%s%s" % (kind.encode(), len(name), len(data), name, data))
