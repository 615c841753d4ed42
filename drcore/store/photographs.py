"""Stores what screening found in a file: a result and a row for each photograph."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, func, insert, select, update

from drcore.clinical.finding import Finding
from drcore.clinical.grades import Outcome
from drcore.store.archives import CURRENT
from drcore.store.columns import now
from drcore.store.database import insert_new
from drcore.store.tables import Regroup, file, photograph, result, tombstone

ERASED = {
    "erased": True,
    **dict.fromkeys(["retry", "reread", "colour"], False),
    "outcome": Outcome.UNSUPPORTED,
    "reason": "erased on request",
    **dict.fromkeys(["path", "issuer", "patient_id"], ""),
    **dict.fromkeys(["raw_path", "header", "digest", "result_id", "identity", "birth_date"]),
    **dict.fromkeys(["study", "visit_id", "regroup", "pacs_study", "pacs_series"]),
}
_OF_THE_WHOLE_FILE = (
    *("archive_id", "key", "path", "raw_path", "size", "mtime_ns"),
    *("found_at", "first_sweep", "missing_since", "reread", "rank"),
)
_RESULT_ID = (
    select(result.c.id, func.length(photograph.c.preview))
    .join(photograph)
    .where(result.c.digest == bindparam("digest"), result.c.model == bindparam("model"))
)
_TOMBSTONE = select(tombstone).where(tombstone.c.digest == bindparam("digest"))


def facts_of(connection: Connection, finding: Finding) -> dict[str, Any]:
    """Stores its result, and returns what its row should say."""
    found = finding.result
    if found and connection.scalar(_TOMBSTONE, {"digest": found.digest}):
        return ERASED
    return {
        "outcome": finding.outcome,
        "reason": finding.reason,
        "colour": finding.colour,
        "frame": finding.frame,
        "header": finding.header,
        "camera": finding.header.camera,
        "digest": found and found.digest,
        "result_id": _store_result(connection, finding),
        "retry": finding.may_pass,
        "erased": False,
        "regroup": Regroup.CHANGED,
    }


def save_other_parts(connection: Connection, file_id: int, findings: Sequence[Finding]) -> None:
    whole = connection.execute(
        select(*file.c[_OF_THE_WHOLE_FILE]).where(file.c.id == file_id)
    ).one()
    parts = select(*file.c["part", "id", "digest", "erased"]).where(
        file.c.key == whole.key, CURRENT
    )
    known = {row.part: row for row in connection.execute(parts)}
    for finding in findings:
        if not (row := known.get(finding.frame)):
            facts = whole._asdict() | facts_of(connection, finding) | {"part": finding.frame}
            connection.execute(insert(file).values(facts))
        elif not row.erased and row.digest in (None, finding.graded and finding.graded.digest):
            this = update(file).where(file.c.id == row.id)
            connection.execute(this.values(facts_of(connection, finding)))


def showed_nothing(connection: Connection, file_id: int) -> bool:
    """Whether the file's result neither clears an eye nor finds anything in it."""
    rows = select(*result.c["outcome", "grade"]).join(file, file.c.result_id == result.c.id)
    outcome, grade = connection.execute(rows.where(file.c.id == file_id)).one()
    return outcome is not Outcome.GRADED and not grade


def _store_result(connection: Connection, finding: Finding) -> int | None:
    if not (found := finding.result):
        return None
    key = {"digest": found.digest, "model": found.model}
    # Nobody needs to see a picture that is not of a retina, and it may be a face or a letter.
    preview = found.preview if finding.graded else b""
    connection.execute(
        insert_new(connection, photograph), {"digest": found.digest, "preview": preview}
    )
    facts = {
        "outcome": finding.outcome,
        "reason": finding.reason,
        "grade": found.scores.grade if finding.graded else None,
        "referable_probability": found.scores.referable_probability if finding.graded else None,
        "scores": found.scores,
        "heatmap": found.heatmap,
    }
    connection.execute(insert_new(connection, result), key | facts | {"created_at": now()})
    result_id, previewed = connection.execute(_RESULT_ID, key).one()
    if finding.corrected:  # what is stored under this hash may be of the uncorrected picture
        connection.execute(update(result).where(result.c.id == result_id).values(facts))
    if preview and (finding.corrected or not previewed):  # or a model took it for something else
        this = update(photograph).where(photograph.c.digest == found.digest)
        connection.execute(this.values(preview=preview))
    return int(result_id)
