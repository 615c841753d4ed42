"""Reads a CSV file as people save it from a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from unicodedata import normalize

from charset_normalizer import from_bytes

from drcore.errors import JobError

MOST_BYTES = 500_000_000
_TITLE_LINES = 50
_NOTHING = {"na", "n/a", "#n/a", "null", "nan", "none", "-"}


def read_rows(
    path: Path, columns: Mapping[str, Sequence[str]], required: Sequence[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and cells. `columns` gives the other headings that a name goes by."""
    text = _text(path)
    names = {_plain(each): name for name, others in columns.items() for each in (name, *others)}
    separator = _separator(path, text, names, required)
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    headings: list[str | None] = []
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if not headings:
                headings = _headings(cells, names, required)
                _check_distinct(path, headings)
            elif any(cells) and _headings(cells, names, required) != headings:
                if any(cells[len(headings) :]):
                    raise csv.Error("it has more cells than the header; is a quote missing?")
                if any("\n" in cell and cell.count(separator) >= len(headings) - 1 for cell in row):
                    raise csv.Error("a cell holds the rows after it; is a quote left open?")
                row_cells = dict.fromkeys(columns, "")
                for name, cell in zip(headings, cells, strict=False):
                    if name and cell.lower() not in _NOTHING:
                        # A file's name is exact. Elsewhere odd spaces and wide letters are noise.
                        row_cells[name] = (
                            cell if name == "file" else " ".join(normalize("NFKC", cell).split())
                        )
                yield reader.line_num, row_cells
    except csv.Error as error:
        raise JobError(f"{path}, line {reader.line_num}: {error}") from error


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise JobError(f"{path} is over the limit of {MOST_BYTES // 10**6} MB.")
        data = path.read_bytes()
    except OSError as error:
        raise JobError(f"{path} cannot be read: {error.strerror}.") from error
    text = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None or "\0" in str(text):
        raise JobError(f"{path} is not a text file. Save it as CSV in UTF-8.")
    return str(text)


def _separator(path: Path, text: str, names: Mapping[str, str], required: Sequence[str]) -> str:
    """The one that splits an early line into the most known headings."""
    for line in text[:100_000].splitlines()[:_TITLE_LINES]:
        found = {
            separator: _headings(line.split(separator), names, required) for separator in ",;\t|"
        }
        best = max(found, key=lambda separator: sum(map(bool, found[separator])))
        if found[best]:
            return best
    raise JobError(f"{path} has no header row with the columns {' and '.join(required)}.")


def _headings(
    cells: Sequence[str], names: Mapping[str, str], required: Sequence[str]
) -> list[str | None]:
    """Empty unless the row is a header, which a title of one word is not."""
    headings = [names.get(_plain(cell)) for cell in cells]
    return headings if set(required) <= set(headings) and sum(map(bool, headings)) > 1 else []


def _check_distinct(path: Path, headings: Sequence[str | None]) -> None:
    for name in filter(None, headings):
        if headings.count(name) > 1:
            raise JobError(f"{path} has two columns that both mean {name}. Rename one.")


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", normalize("NFKC", heading)).casefold()
