"""The first process of a sandbox: takes a job from the bot, runs it within its limits, and sends back the results.
The first line says whether it is `one` job, `many` in the same folder, or one that is `live`.

Standard input stays open for as long as the bot wants the job. When it closes, because of a cancellation or the
bot's death, everything ends. Every run pays for the imports here, so they are few.
"""

import _signal as signal
import os
import sys
from _collections_abc import Callable

from layout import Layout
from outputs import Outputs
from place import HOME, ISOLATED, OUT, ROOT, STDIN, WORK
from run import Run
from usage import disk_used
from wire import receive, send

PR_SET_DUMPABLE, PR_SET_NO_NEW_PRIVS = 4, 38


def shield() -> None:
    """The job runs as the same user. It cannot signal process 1, and after this it cannot trace it either,
    nor gain privileges from a program that it starts."""
    import ctypes

    prctl = ctypes.CDLL(None).prctl
    if os.getpid() != 1 or prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) or prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0):
        sys.exit("The supervisor could not shield itself from the job.")
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def take_job(layout: Layout) -> tuple[list[bytes], dict[bytes, bytes], dict[str, int]]:
    command, limits, omit = [], {}, set()
    env = {b"PATH": os.environb[b"PATH"], b"HOME": HOME, b"OUT": OUT, b"PWD": WORK, b"LANG": b"C.UTF-8"}
    for kind, name, data in receive():
        if kind == "argument":
            command.append(data)
        elif kind == "variable":
            env[name] = data
        elif kind == "limit":
            limits[name.decode()] = int(data)
        elif kind == "stdin":
            with open(STDIN, "xb") as file:
                file.write(data)
        elif kind == "omit":
            omit.add(name)
        elif kind == "base":
            send("census", b"%d %d %d" % layout.copy(name, omit))
            limits["disk"] += disk_used() if ISOLATED else 0
        else:
            layout.add(name, data, kind)
    layout.finish()
    return command, env, limits


def perform(
    command: list[bytes], env: dict[bytes, bytes], limits: dict[str, int], bring: Callable[[Outputs], None]
) -> None:
    run = Run(command, env, limits)
    try:
        limit = run.watch()
    finally:
        run.end()
    if limit := limit or ("output" if run.printed > limits["output"] else None):
        send("exceeded", limit.encode())
    send("elapsed", b"%d" % run.elapsed_ms)
    send("quiet", b"%d" % run.quiet_ms)
    bring(Outputs(limits))
    assert run.status is not None  # `end` has waited for the command.
    code = os.waitstatus_to_exitcode(run.status)
    send("exit", b"%d" % (code if code >= 0 else 128 - code))
    send("done")
    sys.stdout.buffer.flush()


def run_once() -> None:
    layout = Layout()
    command, env, limits = take_job(layout)

    def bring(outputs: Outputs) -> None:
        outputs.bring("out", OUT, outputs.changed(OUT, Layout()))
        outputs.bring("written", WORK, outputs.changed(WORK, layout, bool(limits["changesOnly"])))

    perform(command, env, limits, bring)


def run_many() -> None:
    from lasting import LastingLayout, clear

    layout, given_bytes = LastingLayout(), None
    while True:
        clear(STDIN)
        command, env, limits = take_job(layout)
        if given_bytes is None:
            given_bytes = disk_used() if ISOLATED else 0
        limits["disk"] += given_bytes
        perform(command, env, limits, layout.report)


def run_live() -> None:
    """The job talks to the bot itself, through two more descriptors. The frames go to standard error."""
    line = {b"LIVE_IN": os.dup(0), b"LIVE_OUT": os.dup(1)}
    os.dup2(2, 1)
    layout = Layout()
    command, env, limits = take_job(layout)
    for name, fd in line.items():
        os.set_inheritable(fd, True)
        env[name] = b"%d" % fd
    perform(command, env, {**limits, "live": 1}, lambda _: None)


def supervise() -> None:
    for folder in (WORK, OUT, HOME):
        os.makedirs(folder)
    {b"many\n": run_many, b"live\n": run_live}.get(sys.stdin.buffer.readline(), run_once)()


if ISOLATED:
    shield()
    supervise()
    os._exit(0)  # An orderly exit takes milliseconds, and there is nothing to tidy.
else:
    import shutil

    try:
        supervise()
    finally:
        shutil.rmtree(ROOT, ignore_errors=True)
