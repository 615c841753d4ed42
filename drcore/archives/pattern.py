"""Reads identity out of a path, by a pattern such as {patient_id}/{taken_on}/*_{eye}.jpg."""

import re
from contextlib import suppress
from datetime import date

from drcore.archives.dates import Order, read_date
from drcore.clinical.identity import EYE_MARKS, Identity, parse_eye

_DATE = r"\d{8}|\d{1,4}[-._ /](?:\d\d?|[a-z]{3,9})[-._ /]\d{1,4}"
_FIELDS = {
    "patient_id": r"[^/]+?",
    "patient_name": r"[^/]+?",
    "issuer": r"[^/]+?",
    "taken_on": _DATE,
    "birth_date": _DATE,
    "eye": "|".join(sorted(EYE_MARKS, key=len, reverse=True)),
}
_WILDCARDS = {"**/": r"(?:[^/]+/)*", "*": r"[^/]*", "?": r"[^/]"}


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """It matches the end of a path, from the start of any folder's name."""
    pieces = re.split(r"(\{[^{}]*\}|\*\*/|\*|\?)", pattern.replace("\\", "/").lstrip("/"))
    fields = [piece[1:-1] for piece in pieces if piece.startswith("{")]
    if not fields or len(set(fields)) < len(fields) or not set(fields) <= set(_FIELDS):
        known = ", ".join(f"{{{name}}}" for name in _FIELDS)
        raise ValueError(f"a pattern holds one or more of {known}, each at most once")
    if re.search(
        r"\{(patient_id|patient_name|issuer)\}(\*|\{(patient|issuer))|\*\{patient_id", pattern
    ):
        raise ValueError(
            "put a separator between a field and a * or another field, to say where it ends"
        )
    named = {f"{{{name}}}": f"(?P<{name}>{form})" for name, form in _FIELDS.items()}
    body = "".join((named | _WILDCARDS).get(piece) or re.escape(piece) for piece in pieces)
    return re.compile(rf"(?:^|/){body}(?:\.\w+)?\Z", re.IGNORECASE)


def identity_in_path(pattern: re.Pattern[str], path: str, order: Order | None) -> Identity:
    match = pattern.search(path)
    fields = match.groupdict() if match else {}

    def day(name: str) -> date | None:
        # A date that is wrong or ambiguous is unknown, and the report says so.
        with suppress(ValueError):
            return read_date(fields.get(name, ""), order)
        return None

    return Identity(
        patient_id=fields.get("patient_id", "").strip(),
        issuer=fields.get("issuer", ""),
        patient_name=fields.get("patient_name", ""),
        birth_date=day("birth_date"),
        taken_on=day("taken_on"),
        eye=parse_eye(fields.get("eye", "")),
    )
