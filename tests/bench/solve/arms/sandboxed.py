"""An environment for mini-swe-agent that hands each command to the harness, which runs it in the sandbox."""

from __future__ import annotations

import json
import os
from typing import Any
from urllib.request import urlopen

from minisweagent.environments.local import LocalEnvironment


class Sandboxed(LocalEnvironment):
    def execute(self, action: dict[str, Any], cwd: str = "", *, timeout: int | None = None) -> dict[str, Any]:
        with urlopen(os.environ["SANDBOX_URL"], str(action.get("command", "")).encode()) as reply:
            output: dict[str, Any] = json.load(reply)
        self._check_finished(output)
        return output
