"""CSV in which users' text stays text: no spreadsheet takes a cell for a formula."""

import csv
import io
import re
from collections.abc import Iterable

# Text that starts with apostrophes before such a sign is guarded too, so that `unguard` is exact.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n])")
_NEGATIVE = re.compile(r"-[0-9]+(?:\.[0-9]+)?(?:e[+-]?[0-9]+)?")


def csv_text(header: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    """A table as CSV. Text like a formula gets an apostrophe in front; None is an empty cell."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_guard, row) for row in [header, *rows])
    return text.getvalue()


def unguard(cell: str) -> str:
    """The text that `csv_text` wrote as this cell."""
    return cell[1:] if cell.startswith("'") and _is_formula(cell[1:]) else cell


def _guard(cell: object) -> object:
    if cell is None or isinstance(cell, int | float):
        return cell
    text = str(cell)
    return "'" + text if _is_formula(text) else text


def _is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NEGATIVE.fullmatch(text)
