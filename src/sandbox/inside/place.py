"""Where the job runs, from the supervisor's arguments: the kind of sandbox and, for `host`, a folder."""

import os
import sys

KIND = sys.argv[1]
# With no sandbox there is no set of processes to call the job's own, so only time and output are limited.
ISOLATED = KIND != "host"
ROOT = b"/job" if ISOLATED else os.fsencode(sys.argv[2])
WORK, OUT, HOME, STDIN = (os.path.join(ROOT, name) for name in (b"work", b"out", b"home", b"stdin"))
