"""pip, unable to start any program, and so to run a source's setup.py, or git."""

import runpy
import sys


def refuse_programs(event: str, _: object) -> None:
    if event == "subprocess.Popen":
        raise PermissionError("a dependency would have to be built from source")


sys.addaudithook(refuse_programs)
runpy.run_module("pip", run_name="__main__", alter_sys=True)
