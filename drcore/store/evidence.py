"""What a decision is made from."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

from sqlalchemy import BindParameter, Connection, bindparam, select

from drcore.clinical.finding import Lesion
from drcore.clinical.grades import Outcome
from drcore.clinical.report import ReportedPhotograph
from drcore.clinical.visit import Evidence
from drcore.store import spellings
from drcore.store.tables import archive, file, photograph, result, visit
from drcore.store.visits import REGROUPING

_other = file.alias()
_IDS: BindParameter[list[int]] = bindparam("ids", expanding=True)
_SHARED = select(_other.c.id).where(
    _other.c.digest == file.c.digest, _other.c.visit_id != file.c.visit_id
)
STUDY_SHARED = (file.c.patient_id != "") & select(_other.c.id).where(
    _other.c.study == file.c.study,
    _other.c.patient_id != file.c.patient_id,
    _other.c.patient_id != "",
    _other.c.visit_id.is_not(None),
).exists()
_EVIDENCE = (
    select(*file.c["visit_id", "path", "identity", "digest", "result_id", "overwritten", "reason"])
    .add_columns(*file.c["header", "found_at", "frame"], archive.c.name.label("archive"))
    .add_columns(photograph.c.signed_urgency, *result.c["outcome", "model", "scores", "grade"])
    .add_columns(_SHARED.exists().label("shared"), STUDY_SHARED.label("study_shared"))
    .add_columns(spellings.ID_SHARED.label("id_shared"))
    .select_from(file.join(archive))
    .outerjoin(photograph, file.c.digest == photograph.c.digest)
    .outerjoin(result, file.c.result_id == result.c.id)
    .where(file.c.visit_id.in_(_IDS))
    .order_by(file.c.id)
)
_REGROUPING = select(visit.c.id).where(visit.c.id.in_(_IDS), REGROUPING)
_BIRTH_DATES = (
    select(visit.c.patient, file.c.birth_date)
    .select_from(visit.join(file))
    .where(visit.c.patient.in_(_IDS), file.c.birth_date.is_not(None))
    .distinct()
)
_PICTURES = (
    select(result.c.id, photograph.c.preview, result.c.heatmap)
    .join(photograph)
    .where(result.c.id.in_(_IDS))
)


@dataclass(frozen=True, kw_only=True)
class Pictures:
    preview: bytes
    heatmap: bytes
    lesions: tuple[Lesion, ...] = ()


def of_visits(connection: Connection, ids: Collection[int]) -> dict[int, list[Evidence]]:
    found = defaultdict(list)
    for row in connection.execute(_EVIDENCE, {"ids": list(ids)}):
        scores = row.scores if row.grade is not None else None
        reported = ReportedPhotograph(
            eye=row.identity.eye,
            outcome=row.outcome or Outcome.UNREADABLE,
            path=row.path,
            frame=row.frame,
            reason=row.reason,
            digest=row.digest or "",
            result_id=row.result_id,
            model=row.model or "",
            scores=scores,
        ).scored(scores)
        found[row.visit_id].append(
            Evidence(
                photograph=reported,
                identity=row.identity,
                header=row.header,
                archive=row.archive,
                found_at=row.found_at,
                overwritten=row.overwritten,
                shared=bool(row.shared),
                study_shared=bool(row.study_shared),
                id_shared=bool(row.id_shared),
                signed_urgency=row.signed_urgency,
            )
        )
    return dict(found)


def birth_dates(connection: Connection, patients: Collection[int]) -> dict[int, set[date]]:
    found: dict[int, set[date]] = {each: set() for each in patients}
    for patient, born in connection.execute(_BIRTH_DATES, {"ids": list(patients)}):
        found[patient].add(born)
    return found


def regrouping(connection: Connection, ids: Collection[int]) -> set[int]:
    """The visits whose evidence is not known, because one of their files has just changed."""
    return set(connection.scalars(_REGROUPING, {"ids": list(ids)}))


def pictures(
    connection: Connection, photographs: Collection[ReportedPhotograph]
) -> dict[int, Pictures]:
    """By result. A picture that is not of a retina has none, and nor has an erased one."""
    ids = [each.result_id for each in photographs if each.grade is not None]
    lesions = {each.result_id: each.scores.lesions for each in photographs if each.scores}
    return {
        result_id: Pictures(preview=preview, heatmap=heatmap, lesions=lesions.get(result_id) or ())
        for result_id, preview, heatmap in connection.execute(_PICTURES, {"ids": ids})
        if preview
    }
