"""The tables. A change here needs a migration, and a test holds the two together."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Date,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    desc,
    text,
)

from drcore.screening.finding import Scores
from drcore.screening.grades import Outcome
from drcore.screening.identity import Header, Identity
from drcore.screening.report import Report
from drcore.store.columns import Document, Id, Moment

metadata = MetaData()


def _required(name: str, kind: Any, default: Any = None) -> Column[Any]:
    return Column(name, kind, nullable=False, default=default)


def _partial(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    condition = text(where)
    return Index(name, *columns, unique=unique, sqlite_where=condition, postgresql_where=condition)


archive = Table(
    "archive",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    _required("location", Text),
    _required("naming", Text, ""),  # the version of the rules that its files were identified by
    Column("swept_at", Moment),  # the end of the last whole sweep
    Column("unread_folders", Document(tuple[tuple[str, str], ...])),
    _required("fault", Text, ""),
)

photograph = Table(
    "photograph",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("reassignment", Document(Identity)),
    _required("preview", LargeBinary),
)

result = Table(
    "result",
    metadata,
    Column("id", Id, primary_key=True),
    Column("digest", ForeignKey("photograph.digest"), nullable=False),
    _required("model", Text),
    _required("outcome", Text),
    _required("reason", Text),
    Column("grade", Integer),
    Column("referable_probability", Double),
    _required("scores", Document(Scores)),
    _required("created_at", Moment),
    _required("heatmap", LargeBinary),
    UniqueConstraint("digest", "model", name="one_result_for_each_model"),
    sqlite_autoincrement=True,
)

# The columns from `version` on repeat the latest decision, so that lists need no join.
visit = Table(
    "visit",
    metadata,
    Column("id", Id, primary_key=True),
    Column("reference", Text, nullable=False, unique=True),
    Column("key", Text, unique=True),  # none for a photograph with no patient
    _required("issuer", Text),
    _required("patient_id", Text),
    Column("taken_on", Date),
    _required("found_on", Date),
    _required("look_back", Boolean),
    Column("stale_since", Moment),
    _required("version", Integer, 0),
    Column("urgency", Integer),  # none until decided, and once withdrawn
    Column("due_on", Date),
    _required("needs_review", Boolean, False),
    _required("superseded", Boolean, False),
    Index("visit_by_patient", "patient_id", "issuer"),
    Index("visit_by_urgency", desc("urgency"), "superseded", "look_back", "due_on", "id"),
    _partial("visit_stale", "stale_since", where="stale_since IS NOT NULL"),
)

decision = Table(
    "decision",
    metadata,
    Column("id", Id, primary_key=True),
    Column("visit_id", ForeignKey("visit.id"), nullable=False),
    _required("version", Integer),
    _required("decided_at", Moment),
    _required("report", Document(Report)),
    UniqueConstraint("visit_id", "version", name="one_decision_for_each_version"),
)

file = Table(
    "file",
    metadata,
    Column("id", Id, primary_key=True),
    Column("archive_id", ForeignKey("archive.id"), nullable=False),
    _required("key", LargeBinary),  # a hash of archive and path, which outlives an erased path
    _required("path", Text),
    Column("raw_path", LargeBinary),  # only for a path that is not UTF-8
    _required("size", BigInteger),  # negative when every sweep should try the file again
    _required("mtime_ns", BigInteger),
    _required("found_at", Moment),
    _required("first_sweep", Boolean),
    Column("missing_since", Moment),
    Column("replaced_at", Moment),  # a newer row holds this path now
    # The queue. A file can be claimed from `due_at`, in seconds on the database's clock.
    Column("due_at", Double),
    _required("rank", BigInteger),
    _required("attempts", Integer, 0),
    Column("lease", Text),
    Column("holder", Text),
    # What screening found.
    _required("outcome", Text, Outcome.WAITING.value),
    _required("reason", Text, ""),
    Column("header", Document(Header)),
    Column("digest", ForeignKey("photograph.digest")),
    Column("result_id", ForeignKey("result.id")),
    # Where that puts it.
    Column("unplaced_since", Moment),
    Column("identity", Document(Identity)),
    _required("issuer", Text, ""),
    _required("patient_id", Text, ""),
    Column("birth_date", Date),
    Column("visit_id", ForeignKey("visit.id")),
    _required("overwritten", Boolean, False),  # by a later photograph of the same visit
    CheckConstraint(f"outcome IN {tuple(each.value for each in Outcome)}", name="known_outcome"),
    CheckConstraint("outcome <> 'waiting' OR due_at IS NOT NULL", name="waiting_is_queued"),
    _partial("file_at_path", "key", where="replaced_at IS NULL", unique=True),
    _partial("file_replaced", "key", where="replaced_at IS NOT NULL"),
    _partial("file_queued", "rank", "id", where="due_at IS NOT NULL"),
    _partial("file_tried", "due_at", where="attempts > 0"),
    _partial("file_unplaced", "archive_id", "id", where="unplaced_since IS NOT NULL"),
    _partial("file_missing", "archive_id", where="missing_since IS NOT NULL"),
    Index("file_by_outcome", "outcome", "replaced_at", "archive_id"),
    Index("file_by_digest", "digest"),
    Index("file_by_result", "result_id"),
    Index("file_by_visit", "visit_id"),
    Index("file_by_patient", "patient_id", "issuer", "birth_date"),
    sqlite_autoincrement=True,
)

tombstone = Table("tombstone", metadata, Column("digest", Text, primary_key=True))

audit = Table(
    "audit",
    metadata,
    Column("id", Id, primary_key=True),
    _required("at", Moment),
    _required("actor", Text),
    _required("action", Text),
    _required("reference", Text),  # a visit's, with no foreign key: the trail outlives an erasure
    _required("detail", Text),
    Index("audit_by_visit", "reference"),
)
