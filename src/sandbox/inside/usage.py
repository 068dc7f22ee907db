"""What a job uses, summed over all its processes. The kernel's own limits count each process apart."""

from __future__ import annotations

import os

TYPE_CHECKING = False  # Importing `typing` would slow every run.
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import AnyStr

SCRATCH = ("/job", "/tmp", "/dev/shm")
MOST_FILES = 200_000
CROWD = 12


def read(path: str) -> bytes:
    """Empty for a process that has just ended."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


def listing(path: AnyStr) -> list[AnyStr]:
    try:
        return os.listdir(path)
    except OSError:
        return []


def bytes_in(folder: bytes) -> int:
    try:
        return sum(os.lstat(os.path.join(folder, name)).st_size for name in listing(folder)[:100])
    except OSError:
        return 0


def total(text: bytes, *fields: bytes) -> int:
    return sum(int(line.split()[1]) for line in text.splitlines() if line.startswith(fields))


def processes() -> list[str]:
    return [pid for pid in os.listdir("/proc") if pid.isdigit() and pid != "1"]


def threads(pids: list[str]) -> list[str]:
    return [f"/proc/{pid}/task/{tid}" for pid in pids for tid in listing(f"/proc/{pid}/task")]


def resident(status: bytes) -> int:
    return 1024 * total(status, b"RssAnon:", b"RssShmem:", b"VmSwap:")


def proportional(pid: str) -> int:
    """Slower than `resident`, but a page that forked processes share counts once."""
    rollup = read(f"/proc/{pid}/smaps_rollup")
    return 1024 * total(rollup, b"Pss_Anon:", b"Pss_Shmem:", b"SwapPss:") or resident(read(f"/proc/{pid}/status"))


def unmapped_memory(pids: Iterable[str]) -> int:
    """Memory files and System V segments hold memory that need not show in any process."""
    sizes = {}
    for pid in pids:
        for fd in listing(f"/proc/{pid}/fd"):
            try:
                if os.readlink(f"/proc/{pid}/fd/{fd}").startswith("/memfd:"):
                    found = os.stat(f"/proc/{pid}/fd/{fd}")
                    sizes[found.st_ino] = found.st_blocks * 512
            except OSError:
                pass
    segments = read("/proc/sysvipc/shm").splitlines()[1:]
    return sum(sizes.values()) + sum(int(row.split()[14]) for row in segments)


def disk_used() -> int:
    return sum((disk.f_blocks - disk.f_bfree) * disk.f_frsize for disk in map(os.statvfs, SCRATCH))


def disk_is_full(most_bytes: int) -> bool:
    files = sum(disk.f_files - disk.f_ffree for disk in map(os.statvfs, SCRATCH))
    return disk_used() >= most_bytes or files > MOST_FILES


def exceeded(limits: dict[str, int], thorough: bool) -> str | None:
    """The name of a limit that the job has passed, if there is one."""
    statuses = {pid: read(f"/proc/{pid}/status") for pid in processes()}
    if sum(total(status, b"Threads:") for status in statuses.values()) > limits["processes"]:
        return "processes"
    if sum(map(resident, statuses.values())) > limits["memory"]:
        # Shares shift while they are summed if a process forks or ends, so one sum proves nothing.
        if all(sum(map(proportional, processes())) > limits["memory"] for _ in range(2)):
            return "memory"
    if thorough and unmapped_memory(statuses) > limits["memory"]:
        return "memory"
    return "disk" if disk_is_full(limits["disk"]) else None


def confine_crowd(core: int) -> None:
    """The scheduler is fair to threads, not to jobs. A job with a crowd of busy ones is moved to one core."""
    paths = threads(processes())
    if sum(read(f"{path}/stat").rpartition(b") ")[2].startswith(b"R") for path in paths) <= CROWD:
        return
    for path in paths:
        try:
            os.sched_setaffinity(int(os.path.basename(path)), {core})
        except OSError:
            pass
