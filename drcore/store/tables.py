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

from drcore.clinical.finding import Scores
from drcore.clinical.grades import Outcome
from drcore.clinical.identity import Header, Identity
from drcore.clinical.reading import Signoff
from drcore.clinical.report import Report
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
    Column("signed_urgency", Integer),  # goes with it, should it move to another visit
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
    Index("result_by_time", "created_at"),
    sqlite_autoincrement=True,
)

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
    _required("superseded", Boolean, False),
    _required("clinic", Text, ""),
    Column("stale_since", Moment),
    Column("seconds_to_result", Double),
    # The latest decision, repeated so that lists need no join.
    _required("version", Integer, 0),
    Column("urgency", Integer),  # none until decided, and once withdrawn
    Column("grade", Integer),
    Column("due_on", Date),
    _required("needs_review", Boolean, False),
    _required("signed", Boolean, False),
    _required("search", Text, ""),
    # The referral.
    _required("state", Text, ""),
    Column("state_on", Date),  # the appointment, or the day seen
    _required("state_note", Text, ""),
    # Mail.
    _required("held", Boolean),  # a look-back visit that nobody has released
    Column("mail_due_at", Moment),
    _required("digested", Boolean, False),
    Column("rescreened_from", Integer),  # the urgency before a new model, until that is released
    Index("visit_by_patient", "patient_id", "issuer"),
    Index("visit_by_day_found", "found_on"),
    # It also holds every column that a list filters by.
    Index(
        "visit_by_urgency",
        *(desc("urgency"), "superseded", "held", "due_on", "id"),
        *("state", "clinic", "needs_review", "signed"),
    ),
    Index("visit_undigested", "digested", "held", "clinic"),
    _partial("visit_stale", "stale_since", where="stale_since IS NOT NULL"),
    _partial("visit_to_mail", "mail_due_at", where="mail_due_at IS NOT NULL"),
    _partial("visit_rescreened", "rescreened_from", where="rescreened_from IS NOT NULL"),
)

signoff = Table(
    "signoff",
    metadata,
    Column("id", Id, primary_key=True),
    Column("visit_id", ForeignKey("visit.id"), nullable=False, index=True),
    _required("reading", Document(Signoff)),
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
    _required("camera", Text, ""),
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
    Index("file_by_digest", "digest", "outcome"),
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

outbox = Table(
    "outbox",
    metadata,
    Column("id", Id, primary_key=True),
    _required("token", Text),  # its Message-ID, the same on every attempt
    _required("kind", Text),
    _required("recipient", Text),
    _required("clinic", Text),
    _required("notice_only", Boolean),
    _required("reference", Text),
    _required("urgency", Integer),
    Column("replaces", Integer),  # the version that a correction is for
    _required("created_at", Moment),
    _required("state", Text, "waiting"),
    _required("attempts", Integer, 0),
    _required("next_at", Moment),
    Column("tried_at", Moment),
    Column("holder", Text),
    _required("reply", Text, ""),
    Index("outbox_by_state", "state"),
)

outbox_visit = Table(
    "outbox_visit",
    metadata,
    Column("outbox_id", ForeignKey("outbox.id"), primary_key=True),
    Column("visit_id", ForeignKey("visit.id"), primary_key=True, index=True),
    _required("version", Integer),
    _required("overdue", Boolean),
)

fact = Table("fact", metadata, Column("name", Text, primary_key=True), _required("value", Text))

service = Table(
    "service",
    metadata,
    Column("holder", Text, primary_key=True),
    _required("role", Text),
    _required("device", Text, ""),
    _required("model", Text, ""),
    _required("fault", Text, ""),
    _required("seen_at", Double),
)

nightly = Table(
    "nightly",
    metadata,
    Column("day", Date, primary_key=True),
    _required("holder", Text),
    _required("finished", Boolean, False),
)

account = Table(
    "account",
    metadata,
    Column("name", Text, primary_key=True),
    _required("password_hash", Text),
    Column("clinic", Text),  # none for a grader, who sees every visit
)

login = Table(
    "login",
    metadata,
    Column("token_hash", Text, primary_key=True),
    Column("account", ForeignKey("account.name", ondelete="CASCADE"), nullable=False),
    _required("started_at", Moment),
    _required("seen_at", Moment),
)

login_attempt = Table(
    "login_attempt",
    metadata,
    Column("id", Id, primary_key=True),
    _required("name_hash", Text),  # people type passwords into the name box
    _required("at", Moment),
    Index("login_attempt_by_name", "name_hash"),
)
