"""Compiles each source file without running it, and prints the syntax errors."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path


def error_in(path: str) -> str | None:
    try:
        compile(Path(path).read_bytes(), path, "exec", dont_inherit=True)
    except SyntaxError as error:
        return f"{path}:{error.lineno}: {type(error).__name__}: {error.msg}\n  {(error.text or '').strip()}"
    except ValueError as error:
        return f"{path}: {error}"
    return None


sources = json.loads(Path(os.environ["LAYOUT"]).read_bytes())["sources"]
errors = [error for path in sources if path.endswith(".py") and (error := error_in(path))]
sys.exit("\n".join(errors) or 0)
