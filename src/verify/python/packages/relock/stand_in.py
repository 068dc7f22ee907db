"""Makes a virtual environment whose Python reports the version that is given, and prints that Python's path.

`uv lock` insists on a Python that suits the project, though with no builds it asks it for nothing but its version.
"""

import subprocess
import sys
import venv
from pathlib import Path

folder, version = sys.argv[1:]
builder = venv.EnvBuilder(symlinks=sys.platform != "win32")
builder.create(folder)
python = builder.ensure_directories(folder).env_exe
ask = "import sysconfig; print(sysconfig.get_path('purelib'))"
packages = subprocess.check_output([python, "-I", "-c", ask], text=True).strip()
Path(packages, "version.pth").write_text(
    f"import platform; platform.python_version = lambda: {version!r};"
    f" platform.python_version_tuple = lambda: {tuple(version.split('.'))!r}\n"
)
print(python)
