"""CSV in which users' text stays text when a spreadsheet opens it."""

import csv
import io
import math
from collections.abc import Iterable
from pathlib import Path

from limbtrack.files import whole_file

_FORMULA_STARTS = ("=", "+", "-", "@")


def text_cell(text: str) -> str:
    """`text`, behind an apostrophe if a spreadsheet would take it for a formula."""
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def csv_line(texts: Iterable[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(text_cell, texts))  # its own "\r\n" makes it quote both
    return line.getvalue().removesuffix("\r\n") + "\n"


def write_csv(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> Path:
    """Give numbers as numbers, since every string counts as text. NaN and None are left empty."""
    with whole_file(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, header))
        writer.writerows(map(_cell, row) for row in rows)
    return path


def _cell(value: object) -> object:
    if isinstance(value, str):
        return text_cell(value)
    return None if isinstance(value, float) and math.isnan(value) else value
