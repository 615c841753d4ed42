"""The tables. A change here needs a migration, and a test holds the two together."""

from enum import StrEnum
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
    false,
    text,
)

from drcore.clinical.dates import Backlog
from drcore.clinical.entries import Order
from drcore.clinical.finding import Scores
from drcore.clinical.grades import Grade, Outcome
from drcore.clinical.identity import Header, Identity
from drcore.clinical.policy import Urgency
from drcore.clinical.reading import Reading
from drcore.clinical.referral import State, Step
from drcore.clinical.report import Report
from drcore.store.columns import Document, Id, Moment, Rank, Word
from drcore.store.messages import Kind, Status

metadata = MetaData()
RESULTS_DUE = "results_version < version AND NOT held"


class Regroup(StrEnum):
    """Why a file's place among the visits must be worked out again."""

    CHANGED = "changed"
    RULES = "rules"
    """Only the archive's naming rules are new, and they may make no difference to it."""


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
    _required("naming", Text, ""),
    Column("swept_at", Moment),
    Column("unread_folders", Document(tuple[tuple[str, str], ...])),
    _required("fault", Text, ""),
)

photograph = Table(
    "photograph",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("reassignment", Document(Identity)),
    Column("signed_urgency", Rank(Urgency)),  # goes with it, should it move to another visit
    _required("preview", LargeBinary),
)

result = Table(
    "result",
    metadata,
    Column("id", Id, primary_key=True),
    Column("digest", ForeignKey("photograph.digest"), nullable=False),
    _required("model", Text),
    _required("outcome", Word(Outcome)),
    _required("reason", Text),
    Column("grade", Rank(Grade)),
    Column("referable_probability", Double),
    _required("scores", Document(Scores)),
    _required("created_at", Moment),
    _required("heatmap", LargeBinary),
    UniqueConstraint("digest", "model", name="one_result_for_each_model"),
    Index("result_by_time", "created_at"),
    sqlite_autoincrement=True,
)

patient = Table(
    "patient",
    metadata,
    Column("id", Id, primary_key=True),
    _required("issuer", Text, ""),
    Column("patient_id", Text),  # none for the patient of a photograph that has no ID
    Column("plain_id", Text, index=True),  # the same however a clerk types the ID
    UniqueConstraint("patient_id", "issuer", name="one_patient_for_each_id"),
)

referral = Table(
    "referral",
    metadata,
    Column("id", Id, primary_key=True),
    Column("patient", ForeignKey("patient.id"), nullable=False, index=True),
    sqlite_autoincrement=True,
)

referral_event = Table(
    "referral_event",
    metadata,
    Column("id", Id, primary_key=True),
    Column("referral_id", ForeignKey("referral.id"), nullable=False, index=True),
    _required("step", Word(Step)),
    _required("at", Moment),
    _required("actor", Text),
    Column("day", Date),
    _required("note", Text),
    _required("urgency", Rank(Urgency)),
    _required("digests", Document(tuple[str, ...])),
)

visit = Table(
    "visit",
    metadata,
    Column("id", Id, primary_key=True),
    Column("reference", Text, nullable=False, unique=True),
    Column("key", Text, unique=True),
    Column("patient", ForeignKey("patient.id"), nullable=False, index=True),
    Column("taken_on", Date),
    _required("found_on", Date),
    _required("backlog", Word(Backlog)),
    _required("superseded", Boolean, False),
    _required("note", Text, ""),
    _required("clinic", Text, ""),
    Column("stale_since", Moment),
    _required("version", Integer, 0),
    Column("seconds_to_result", Double),
    Column("referral_id", ForeignKey("referral.id"), index=True),
    _required("state", Word(State), State.NONE),
    Column("state_on", Date),
    Column("deliver_at", Moment),
    _required("digested", Boolean, False),
    Column("rescreened_from", Rank(Urgency)),
    # The version that destinations' results were last planned for, and whether it was unfit.
    Column("results_version", Integer, nullable=False, server_default=text("0")),
    Column("kept_out", Boolean, nullable=False, server_default=false()),
    # What follows from the record, repeated so that lists need no join.
    _required("held", Boolean),
    Column("urgency", Rank(Urgency)),
    Column("grade", Rank(Grade)),
    Column("due_on", Date),
    _required("needs_review", Boolean, False),
    _required("signed", Boolean, False),
    _required("search", Text, ""),
    Index("visit_by_day_found", "found_on"),
    # It also holds every column that a list filters by.
    Index(
        "visit_by_urgency",
        *(desc("urgency"), "superseded", "held", "due_on", "id"),
        *("state", "clinic", "needs_review", "signed"),
    ),
    Index("visit_undigested", "digested", "held", "clinic"),
    _partial("visit_stale", "stale_since", where="stale_since IS NOT NULL"),
    _partial("visit_to_deliver", "deliver_at", where="deliver_at IS NOT NULL"),
    _partial("visit_to_enter", "id", where=RESULTS_DUE),
    _partial("visit_kept_out", "urgency", where="kept_out"),
    _partial("visit_rescreened", "rescreened_from", where="rescreened_from IS NOT NULL"),
    _partial("visit_late", "urgency", where="backlog = 'late'"),
)

reading = Table(
    "reading",
    metadata,
    Column("id", Id, primary_key=True),
    Column("visit_id", ForeignKey("visit.id"), nullable=False, index=True),
    _required("document", Document(Reading)),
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

# A report's file to write, or to delete if its visit is gone.
page_due = Table(
    "page_due",
    metadata,
    Column("id", Id, primary_key=True),
    _required("reference", Text),
    _required("version", Integer),
    _required("since", Moment),
    sqlite_autoincrement=True,
)

# A file of several photographs has a row for each. The queue and the sweep deal with part 0.
file = Table(
    "file",
    metadata,
    Column("id", Id, primary_key=True),
    Column("archive_id", ForeignKey("archive.id"), nullable=False),
    _required("key", LargeBinary),  # a hash of archive and path, which outlives an erased path
    Column("part", Integer, nullable=False, server_default="0"),
    _required("path", Text),
    Column("raw_path", LargeBinary),  # only for a path that is not UTF-8
    _required("size", BigInteger),
    _required("mtime_ns", BigInteger),
    _required("found_at", Moment),
    _required("first_sweep", Boolean),
    Column("missing_since", Moment),
    Column("replaced_at", Moment),  # a newer row holds this path now
    Column("retry", Boolean, nullable=False, server_default=false()),  # at every sweep
    Column("erased", Boolean, nullable=False, server_default=false()),
    Column("reread", Boolean, nullable=False, server_default=false()),  # queued by an upgrade
    Column("short_header", Boolean, nullable=False, server_default=false()),  # lacks the UIDs
    # Where a PACS holds it. Its path is its instance UID.
    Column("pacs_study", Text),
    Column("pacs_series", Text),
    Column("unfetched", Boolean, nullable=False, server_default=false()),  # so not to be claimed
    # The queue. A file can be claimed from `due_at`, in seconds on the database's clock.
    Column("due_at", Double),
    _required("rank", BigInteger),
    _required("attempts", Integer, 0),
    Column("lease", Text),
    Column("worker_id", Text),
    # What screening found.
    _required("outcome", Word(Outcome), Outcome.WAITING),
    _required("reason", Text, ""),
    Column("colour", Boolean, nullable=False, server_default=false()),  # see `Finding`
    Column("frame", Integer),
    Column("header", Document(Header)),
    _required("camera", Text, ""),
    Column("digest", ForeignKey("photograph.digest")),
    Column("result_id", ForeignKey("result.id")),
    # Where that puts it.
    Column("regroup", Word(Regroup)),
    Column("identity", Document(Identity)),
    _required("issuer", Text, ""),
    _required("patient_id", Text, ""),
    Column("birth_date", Date),
    Column("study", Text),  # none once a person has said whose the photograph is
    Column("visit_id", ForeignKey("visit.id")),
    _required("overwritten", Boolean, False),  # by a later photograph of the same visit
    CheckConstraint(f"outcome IN {tuple(each.value for each in Outcome)}", name="known_outcome"),
    CheckConstraint("outcome <> 'waiting' OR due_at IS NOT NULL", name="waiting_is_queued"),
    _partial("file_at_path", "key", "part", where="replaced_at IS NULL", unique=True),
    _partial("file_replaced", "key", where="replaced_at IS NOT NULL"),
    _partial("file_queued", "unfetched", "rank", "id", where="due_at IS NOT NULL"),
    _partial("file_in_pacs", "pacs_study", where="pacs_study IS NOT NULL"),
    _partial("file_with_short_header", "archive_id", "id", where="short_header"),
    _partial("file_tried", "due_at", where="attempts > 0"),
    _partial("file_to_group", "archive_id", "id", where="regroup IS NOT NULL"),
    _partial("file_by_study", "study", "patient_id", where="study IS NOT NULL"),
    _partial("file_missing", "archive_id", where="missing_since IS NOT NULL"),
    Index("file_by_outcome", "outcome", "replaced_at", "archive_id"),
    Index("file_by_digest", "digest", "outcome"),
    Index("file_by_result", "result_id"),
    Index("file_by_visit", "visit_id"),
    Index("file_by_patient", "patient_id", "issuer", "birth_date"),
    sqlite_autoincrement=True,
)

# A study in a PACS whose instances have been listed. Both numbers are hashes.
listed_study = Table(
    "listed_study",
    metadata,
    Column("key", BigInteger, primary_key=True, autoincrement=False),
    Column("archive_id", ForeignKey("archive.id"), nullable=False),
    _required("summary", BigInteger),
    _required("listed_at", Moment),
)

# The hash of an erased photograph, or of what a file said about an erased patient.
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

message = Table(
    "message",
    metadata,
    Column("id", Id, primary_key=True),
    _required("channel", Text),
    _required("kind", Word(Kind)),
    _required("recipient", Text),
    _required("clinic", Text),
    _required("notice_only", Boolean),
    _required("reference", Text),
    _required("urgency", Rank(Urgency)),
    Column("replaces", Integer),
    _required("token", Text),
    _required("created_at", Moment),
    _required("state", Word(Status), Status.WAITING),
    _required("attempts", Integer, 0),
    _required("next_at", Moment),
    Column("tried_at", Moment),
    _required("process_id", Text, ""),
    _required("reply", Text, ""),
    _required("refused", Boolean, False),
    Column("left_out", Document(tuple[str, ...]), nullable=False, server_default="[]"),
    Column("to_check", Boolean, nullable=False, server_default=false()),
    Index("message_by_state", "state", "tried_at"),
    _partial("message_to_check", "channel", where="to_check"),
)

delivery = Table(
    "delivery",
    metadata,
    Column("message_id", ForeignKey("message.id"), primary_key=True),
    Column("visit_id", ForeignKey("visit.id"), primary_key=True, index=True),
    _required("version", Integer),
    _required("overdue", Boolean),
    Column("order", Document(Order)),
)

acknowledgement = Table(
    "acknowledgement",
    metadata,
    Column("alarm", Text, primary_key=True),
    _required("cases", Document(frozenset[str])),
)

fact = Table("fact", metadata, Column("name", Text, primary_key=True), _required("value", Text))

service = Table(
    "service",
    metadata,
    Column("process_id", Text, primary_key=True),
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
    _required("process_id", Text),
    _required("finished", Boolean, False),
)

account = Table(
    "account",
    metadata,
    Column("name", Text, primary_key=True),
    _required("password_hash", Text),
    Column("clinic", Text),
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
