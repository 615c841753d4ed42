"""A manifest: a spreadsheet that says whose eye each file shows."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath

from drcore.archives.dates import Order, order_shown_by, read_date
from drcore.archives.spreadsheet import read_rows
from drcore.clinical.identity import Identity, parse_eye
from drcore.errors import JobError

_COLUMNS = {
    "file": ["path", "filename", "file path", "image", "photograph"],
    "patient_id": ["patient", "mrn", "hospital number", "patient number"],
    "issuer": [],
    "patient_name": ["name"],
    "birth_date": ["dob", "date of birth"],
    "taken_on": ["date", "visit date", "study date", "exam date", "date taken"],
    "eye": ["laterality", "side"],
}
_DATES = ("birth_date", "taken_on")


class Manifest:
    def __init__(self, path: Path, root: Path, order: Order | None) -> None:
        self._listed: dict[str, Identity] = {}
        top = _plain(root.as_posix()) + "/"
        # One that lies among the photographs may name them from its own folder.
        beside = path.parent.relative_to(root) if path.is_relative_to(root) else Path()
        self._beside = _plain(f"{beside.as_posix()}/")
        for line, name, identity in _rows(path, order):
            if self._listed.setdefault(_plain(name).removeprefix(top), identity) != identity:
                raise JobError(f"{path}, line {line}: this file is listed twice, differently.")
        if not self._listed:
            raise JobError(f"{path} has a header and no rows.")

    def identity_of(self, path: str) -> Identity:
        """By the path inside the archive, with or without its suffix.

        Never by name alone: cameras reuse names, so that could give a file to the wrong patient.
        """
        path = _plain(path)
        bare = path.removesuffix(PurePosixPath(path).suffix)
        names = [path, bare, path.removeprefix(self._beside), bare.removeprefix(self._beside)]
        return next((self._listed[name] for name in names if name in self._listed), Identity())


def _rows(path: Path, order: Order | None) -> Iterator[tuple[int, str, Identity]]:
    def rows() -> Iterator[tuple[int, dict[str, str]]]:
        return read_rows(path, _COLUMNS, ["file", "patient_id"])

    order = order or order_shown_by(row[name] for _, row in rows() for name in _DATES)
    read_day = cache(read_date)
    for line, row in rows():
        where = f"{path}, line {line}"
        if not row["file"] or (
            row["patient_id"] and re.fullmatch(r"\d[.,]\d+E\+\d+", row["patient_id"])
        ):
            cause = (
                "the spreadsheet has rounded the patient ID" if row["file"] else "no file is named"
            )
            raise JobError(f"{where}: {cause}.")
        try:
            eye = parse_eye(row["eye"])
        except ValueError as error:
            raise JobError(f"{where}: {error}.") from error
        days = {}
        for name in _DATES:
            try:
                days[name] = read_day(row[name], order) if row[name] else None
            except ValueError as error:
                raise JobError(f"{where}: {name} {error}.") from error
        yield (
            line,
            row["file"],
            Identity(
                patient_id=row["patient_id"],
                issuer=row["issuer"],
                patient_name=row["patient_name"],
                birth_date=days["birth_date"],
                taken_on=days["taken_on"],
                eye=eye,
            ),
        )


def _plain(path: str) -> str:
    """As typed on Windows or stored by macOS, it is the same path."""
    return unicodedata.normalize("NFC", path).replace("\\", "/").removeprefix("./").casefold()
