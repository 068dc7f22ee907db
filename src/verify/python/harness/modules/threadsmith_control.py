"""What the rigged tests of a control run call."""

from __future__ import annotations

import copy
import sys

from threadsmith_job import ROOT

DEEPEST = 5


def refute(comparison: object, alarm: str) -> bool:
    """Takes the place of an equality that now expects a wrong value."""
    if comparison:
        raise AssertionError(alarm)
    return True


def is_the_projects(kind: type) -> bool:
    return str(getattr(sys.modules.get(kind.__module__), "__file__", "")).startswith(ROOT)


def wrong(value: object, depth: int = 0) -> object:
    """A value of the same shape, that differs in every part."""
    if depth > DEEPEST or isinstance(value, bool):
        return object()
    if isinstance(value, (int, float)) and abs(value) < float("inf"):
        return abs(value) * 2 + 7919
    if isinstance(value, str):
        return f"qz{value}"
    if isinstance(value, (list, tuple)) and value:
        parts = [wrong(part, depth + 1) for part in value]
        return parts if isinstance(value, list) else tuple(parts)
    if isinstance(value, dict) and value:
        return {key: wrong(part, depth + 1) for key, part in value.items()}
    # An instance of a foreign class may keep its state elsewhere.
    if getattr(value, "__dict__", None) and all(map(is_the_projects, type(value).__mro__[:-1])):
        other = copy.copy(value)
        if other is not value:
            vars(other).update({name: wrong(part, depth + 1) for name, part in vars(value).items()})
            return other
    return object()
