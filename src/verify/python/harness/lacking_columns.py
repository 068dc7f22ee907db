"""Prints the columns that the SQLite database `.fresh.db` has, and `.kept.db` lacks."""

from __future__ import annotations

import sqlite3

QUERY = "select m.name || '.' || c.name from sqlite_master m, pragma_table_info(m.name) c where m.type = 'table'"


def columns(path: str) -> set[str]:
    return {name for (name,) in sqlite3.connect(path).execute(QUERY)}


print(", ".join(sorted(columns(".fresh.db") - columns(".kept.db"))), end="")
