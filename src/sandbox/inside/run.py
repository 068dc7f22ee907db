"""Starts a job's command, watches it, and ends all that it started."""

from __future__ import annotations

import _signal as signal
import os
import resource
import select
import sys
import time

import usage
from place import ISOLATED, KIND, OUT, STDIN, WORK
from wire import send

TYPE_CHECKING = False  # Importing `typing` would slow every run.
if TYPE_CHECKING:
    from typing import NoReturn

TICK, LIVE_TICK = 0.025, 0.1
MOST_CORES = 4


def choose_cores() -> list[int]:
    """Compilers start threads by the number of cores, and on a large machine would pass the limit on processes."""
    return sorted(os.sched_getaffinity(0), key=lambda _: os.urandom(2))[:MOST_CORES]


def restrain(limits: dict[str, int], cores: list[int]) -> None:
    os.sched_setaffinity(0, cores)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # A container has a cap of its own. This one would be shared by all containers.
    if KIND == "bwrap":
        resource.setrlimit(resource.RLIMIT_NPROC, (limits["processCap"],) * 2)


def become(
    command: list[bytes], env: dict[bytes, bytes], pipes: tuple[int, int], limits: dict[str, int], cores: list[int]
) -> NoReturn:
    """Turns the forked child into the job. Never returns."""
    try:
        for target, fd in enumerate([os.open(STDIN, os.O_RDONLY), *pipes]):
            os.dup2(fd, target)
        os.setpgid(0, 0)
        os.nice(5)
        if ISOLATED:
            restrain(limits, cores)
        for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored, signal.SIG_DFL)
        os.chdir(WORK)
        os.execvpe(command[0], command, env)
    except FileNotFoundError:
        os.write(2, command[0] + b": command not found\n")
        os._exit(127)
    except OSError as error:
        os.write(2, b"%s: %s\n" % (command[0], str(error.strerror).encode()))
    finally:
        os._exit(126)


class Run:
    def __init__(self, command: list[bytes], env: dict[bytes, bytes], limits: dict[str, int]) -> None:
        self.limits = limits
        self.cores = choose_cores() if ISOLATED else []
        self.status: int | None = None
        self.printed = 0
        self.elapsed_ms = self.quiet_ms = 0.0
        (stdout, child_out), (stderr, child_err), (self.child_ended, wake) = os.pipe(), os.pipe(), os.pipe()
        self.streams = {stdout: "stdout", stderr: "stderr"}
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        self.pid = os.fork()
        if self.pid == 0:
            become(command, env, (child_out, child_err), limits, self.cores)
        os.close(child_out)
        os.close(child_err)

    def relay(self, fd: int) -> None:
        data = os.read(fd, 65536)
        room = self.limits["output"] - self.printed
        self.printed += len(data)
        if not data:
            del self.streams[fd]
            os.close(fd)
        elif room > 0:
            send(self.streams[fd], data=data[:room])

    def reap(self, flags: int) -> None:
        try:
            while (ended := os.waitpid(-1, flags))[0]:
                if ended[0] == self.pid:
                    self.status = ended[1]
        except ChildProcessError:
            pass

    def look(self, tick: int) -> str | None:
        if not ISOLATED:
            return None
        thorough = tick % 8 == 0
        if thorough:
            usage.confine_crowd(self.cores[0])
        return usage.exceeded(self.limits, thorough)

    def watch(self) -> str | None:
        """Returns once the command has ended, or with the name of the limit that it passed."""
        started, tick = time.monotonic(), 0
        next_look = started + TICK
        said, said_at = 0, started
        # A live job reads standard input itself, so there only a hang-up ends it.
        bot, pause = select.poll(), LIVE_TICK if "live" in self.limits else TICK
        bot.register(0, select.POLLHUP if "live" in self.limits else select.POLLIN)
        while self.status is None and self.printed <= self.limits["output"]:
            if bot.poll(0):
                sys.exit(1)
            for fd in select.select([self.child_ended, *self.streams], [], [], pause)[0]:
                if fd == self.child_ended:
                    os.read(fd, 4096)
                    self.reap(os.WNOHANG)
                else:
                    self.relay(fd)
            if time.monotonic() >= next_look:
                tick += 1
                if limit := self.look(tick):
                    return limit
                next_look = time.monotonic() + TICK
                if said != (said := self.printed + usage.bytes_in(OUT)):
                    said_at = time.monotonic()
            self.elapsed_ms, self.quiet_ms = ((time.monotonic() - since) * 1000 for since in (started, said_at))
            if self.status is None and (self.elapsed_ms > self.limits["time"] or self.quiet_ms > self.limits["quiet"]):
                return "time"
        return self.look(1)

    def end(self) -> None:
        # From process 1, -1 means all of this sandbox. On the host there is only the command and its group.
        targets = [-1] if ISOLATED else [-self.pid] + ([self.pid] if self.status is None else [])
        for target in targets:
            try:
                os.kill(target, signal.SIGKILL)
            except (ProcessLookupError, PermissionError):
                pass
        self.reap(0)
        while self.printed <= self.limits["output"] and (ready := select.select(list(self.streams), [], [], 0)[0]):
            self.relay(ready[0])
        for fd in [*self.streams, self.child_ended, signal.set_wakeup_fd(-1)]:
            os.close(fd)
