"""Removes what was built of the project's own packages: Cargo would take a stand-in's results for the real ones."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path

from project import CARGO

packages = json.loads(subprocess.check_output([*CARGO, "metadata", "--format-version", "1"]))["packages"]
own = [each for each in packages if each["source"] is None]
specs = [f"{Path(each['manifest_path']).parent.as_uri()}#{each['name']}@{each['version']}" for each in own]
subprocess.check_call([*CARGO, "clean", "--quiet", *(f"--package={spec}" for spec in specs)])
