"""Profiles the tables that $REQUEST lists and, if it names a `folder`, writes a canonical copy of each there.

Prints a JSON list with, for each table, its `source` and either a `problem` or a `profile`.
"""

from __future__ import annotations

import csv
import json
import os
import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING

from body import check_widths, data_rows
from columns import read_columns
from header import cell_at, split_at_header
from sheets import read_delimited
from summary import describe_columns
from table import Column, Sheet, Unreadable, quote
from workbook import read_workbook

if TYPE_CHECKING:
    from collections.abc import Iterator

DELIMITER_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "vertical bars"}


def read_table(sheet: Sheet) -> list[Column]:
    headings, rows = split_at_header([row for row in sheet.rows if row.filled], sheet.notes)
    rows = data_rows(headings, rows, sheet.notes)
    check_widths(headings, rows)
    lines, columns = [row.line for row in rows], []
    taken: set[str] = set()
    for index, heading in enumerate(headings):
        cells = [cell_at(row, index) for row in rows]
        if heading or any(cells):
            name = unique(slug(heading) or f"column_{index + 1}", taken)
            columns.append(Column(heading or name, name, cells, lines))
    read_columns(columns, sheet.delimiter, sheet.notes)
    return columns


def slug(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).lower().replace("%", " percent ")
    return "_".join("".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in folded).split())[:60]


def unique(name: str, taken: set[str]) -> str:
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    taken.add(candidate)
    return candidate


def write_copy(path: str, columns: list[Column]) -> None:
    Path(path).parent.mkdir(exist_ok=True)
    with open(path, "w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(column.name for column in columns)
        writer.writerows(zip(*(column.cells for column in columns)))


def profile(source: str, sheet: Sheet, columns: list[Column], path: str | None) -> str:
    height, width = len(columns[0].cells), len(columns)
    size = f"{height} row{'' if height == 1 else 's'} and {width} column{'' if width == 1 else 's'}"
    if path:
        opening = f"**Table {quote(path, 200)}**, the clean copy of {source}: {size}."
        described = describe_columns(columns, lambda column: column.name)
    else:
        # The program will read the file as it is, so its own spelling matters.
        separated = f", separated by {DELIMITER_NAMES[sheet.delimiter]}" if sheet.delimiter else ""
        example = next(row for row in sheet.rows if row.line == columns[0].lines[0])
        cells = " ".join(quote(cell or " ", 30) for cell in example.cells[:12])
        opening = f"**Table {source}**: {size}{separated}. Line {example.line}, as written: {cells}"
        described = describe_columns(columns, lambda column: column.heading)
    return "\n".join([opening, *(f"- Note: {note}" for note in sheet.notes), *described])


def size_of(sheet: Sheet) -> int:
    return sum(len(row.filled) for row in sheet.rows)


def is_remarks(sheet: Sheet) -> bool:
    return len(sheet.rows) < 20 and all(len(row.filled) <= 1 for row in sheet.rows)


def tables_in(file: str, folder: str | None, taken: set[str]) -> Iterator[dict[str, str | bool]]:
    sheets = read_workbook(file) if file.lower().endswith(".xlsx") else [read_delimited(file)]
    sheets = [sheet for sheet in sheets if size_of(sheet)]
    if not sheets:
        raise Unreadable("it is empty. Export it again with its rows.")
    largest = max(sheets, key=size_of)
    tables = [sheet for sheet in sheets if sheet is largest or not is_remarks(sheet)]
    if skipped := [quote(sheet.name) for sheet in sheets if sheet not in tables]:
        largest.notes.append(f"Sheets that hold no table were skipped: {', '.join(skipped)}.")
    for sheet in tables:
        name = sheet.name if len(tables) > 1 else ""
        source = quote(file, 200) + (name and f", sheet {quote(name)}")
        try:
            columns = read_table(sheet)
        except Unreadable as problem:
            # A cover page or a dashboard must not stand in the way of the data.
            yield {"source": source, "problem": str(problem), "minor": sheet is not largest}
            continue
        path = folder and f"{folder}/{unique(slug(f'{Path(file).stem} {name}') or 'table', taken)}.csv"
        if path:
            write_copy(path, columns)
        yield {"source": source, "profile": profile(source, sheet, columns, path)}


def main() -> None:
    request = json.loads(os.environ["REQUEST"])
    tables: list[dict[str, str | bool]] = []
    taken: set[str] = set()
    for file in request["files"]:
        try:
            tables += tables_in(file, request.get("folder"), taken)
        except Unreadable as problem:
            tables.append({"source": quote(file, 200), "problem": str(problem), "minor": False})
    print(json.dumps(tables))


if __name__ == "__main__":
    main()
