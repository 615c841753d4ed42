"""Patients, referrals with their events, readings and deliveries.

Nothing is decided again. The rules here are copies, because a migration must never change.
"""

import json
import re
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import date, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")
Json = dict[str, Any]
BATCH = 500
STATE_AFTER = {
    "booked": "booked",
    "missed": "open",
    "seen": "seen",
    "closed": "closed",
    "reopened": "open",
}
PLACEHOLDER = re.compile(
    r"x{3,}|0*|(no|new)(patient|id|name)+|(anon|anonym|anonymous|anonymi[sz]ed|unknown|unidentified"
    r"|none|null|nil|na|tbd|temp|test|demo|dummy|default|emergency|patient)(patient|id|name)*0*"
)
WAS_HIDDEN = "Back on this list: a later visit had superseded it without answering it."
WRONG_CLOCK = "It was held for its date, which is not trusted. It may be recent."
LATE_UPLOAD = "It was held only because it was uploaded over 30 days after it was taken."


def upgrade() -> None:
    add_tables()
    change_files()
    rewrite("decision", "report", report_in_format_2)
    move_readings_and_mail()
    change_visits()
    for table in ("service", "nightly"):
        run(f"ALTER TABLE {table} RENAME COLUMN holder TO process_id")
    run("INSERT INTO fact VALUES ('site id', :id)", id=secrets.token_hex(16))
    if op.get_bind().dialect.name == "postgresql":
        for table in ("patient", "referral", "reading", "message"):
            run(
                f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), coalesce(max(id), 0) + 1, false) FROM {table}"
            )


def run(sql: str, **values: object) -> sa.CursorResult[Any]:
    lists: list[sa.BindParameter[Any]] = [
        sa.bindparam(name, expanding=True) for name in values if isinstance(values[name], list)
    ]
    return op.get_bind().execute(sa.text(sql).bindparams(*lists), values)


def required(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def partial_index(name: str, table: str, columns: list[str], where: str) -> None:
    op.create_index(
        name, table, columns, sqlite_where=sa.text(where), postgresql_where=sa.text(where)
    )


def add_tables() -> None:
    op.create_table(
        "patient",
        sa.Column("id", Id, primary_key=True),
        required("issuer", sa.Text),
        sa.Column("patient_id", sa.Text),
        sa.UniqueConstraint("patient_id", "issuer", name="one_patient_for_each_id"),
    )
    op.create_table(
        "referral",
        sa.Column("id", Id, primary_key=True),
        sa.Column("patient", Id, sa.ForeignKey("patient.id"), nullable=False, index=True),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "referral_event",
        sa.Column("id", Id, primary_key=True),
        sa.Column("referral_id", Id, sa.ForeignKey("referral.id"), nullable=False, index=True),
        *(required(name, sa.Text) for name in ("step", "actor", "note", "digests")),
        required("at", sa.DateTime),
        sa.Column("day", sa.Date),
        required("urgency", sa.Integer),
    )
    op.create_table(
        "reading",
        sa.Column("id", Id, primary_key=True),
        sa.Column("visit_id", Id, sa.ForeignKey("visit.id"), nullable=False, index=True),
        required("document", sa.Text),
    )
    op.create_table(
        "page_due",
        sa.Column("id", Id, primary_key=True),
        required("reference", sa.Text),
        required("version", sa.Integer),
        required("since", sa.DateTime),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "message",
        sa.Column("id", Id, primary_key=True),
        *(
            required(name, sa.Text)
            for name in ("channel", "kind", "recipient", "clinic", "reference")
        ),
        *(required(name, sa.Text) for name in ("token", "state", "process_id", "reply")),
        *(required(name, sa.Boolean) for name in ("notice_only", "refused")),
        *(required(name, sa.Integer) for name in ("urgency", "attempts")),
        *(required(name, sa.DateTime) for name in ("created_at", "next_at")),
        sa.Column("replaces", sa.Integer),
        sa.Column("tried_at", sa.DateTime),
        sa.Index("message_by_state", "state", "tried_at"),
    )
    op.create_table(
        "delivery",
        sa.Column("message_id", Id, sa.ForeignKey("message.id"), primary_key=True),
        sa.Column("visit_id", Id, sa.ForeignKey("visit.id"), primary_key=True, index=True),
        required("version", sa.Integer),
        required("overdue", sa.Boolean),
    )
    op.create_table(
        "acknowledgement", sa.Column("alarm", sa.Text, primary_key=True), required("cases", sa.Text)
    )


def change_files() -> None:
    def field(column: str, name: str) -> str:
        if op.get_bind().dialect.name == "sqlite":
            return f"json_extract({column}, '$.{name}')"
        return f"CAST({column} AS json) ->> '{name}'"

    for name in ("retry", "erased"):
        op.add_column(
            "file", sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false())
        )
    for name in ("regroup", "study"):
        op.add_column("file", sa.Column(name, sa.Text))
    run("UPDATE file SET retry = true, size = 0 WHERE size < 0")
    run("UPDATE file SET erased = true WHERE reason = 'erased on request'")
    run(
        "UPDATE file SET regroup = CASE WHEN unplaced_since < '1971-01-01' THEN 'rules' ELSE 'changed' END "
        "WHERE unplaced_since IS NOT NULL AND header IS NOT NULL"
    )
    reassigned = f"SELECT digest FROM photograph WHERE {field('reassignment', 'patient_id')} <> ''"
    run(
        f"UPDATE file SET study = {field('header', 'study')} WHERE {field('header', 'study')} <> '' "
        f"AND identity IS NOT NULL AND coalesce(digest, '') NOT IN ({reassigned})"
    )
    op.drop_index("file_unplaced", "file")
    run("ALTER TABLE file DROP COLUMN unplaced_since")
    run("ALTER TABLE file RENAME COLUMN holder TO worker_id")
    partial_index("file_to_group", "file", ["archive_id", "id"], "regroup IS NOT NULL")
    partial_index("file_by_study", "file", ["study", "patient_id"], "study IS NOT NULL")


def batches(select: str, table: str) -> Iterator[list[Any]]:
    after = 0
    while rows := run(
        f"{select} AND {table}.id > :after ORDER BY {table}.id LIMIT {BATCH}", after=after
    ).all():
        yield list(rows)
        after = rows[-1].id


def rewrite(table: str, column: str, change: Callable[[Json], Json]) -> None:
    update = sa.text(f"UPDATE {table} SET {column} = :text WHERE id = :id")
    for rows in batches(f"SELECT id, {column} FROM {table} WHERE true", table):
        changed = [{"id": key, "text": json.dumps(change(json.loads(text)))} for key, text in rows]
        op.get_bind().execute(update, changed)


def report_in_format_2(report: Json) -> Json:
    report["photographs"], signoff = report.pop("exhibits"), report.pop("signoff")
    return report | {"format": 2, "reading": signoff and as_reading(signoff)}


def as_reading(signoff: Json) -> Json:
    signoff["eyes"] = signoff.pop("readings")
    return signoff


def move_readings_and_mail() -> None:
    run("INSERT INTO reading (id, visit_id, document) SELECT id, visit_id, reading FROM signoff")
    rewrite("reading", "document", as_reading)
    same = (
        "id, kind, recipient, clinic, notice_only, reference, urgency, replaces, token, created_at, "
        "state, attempts, next_at, tried_at, reply"
    )
    run(
        f"INSERT INTO message ({same}, channel, process_id, refused) "
        f"SELECT {same}, 'mail', coalesce(holder, ''), false FROM outbox"
    )
    run("INSERT INTO delivery SELECT outbox_id, visit_id, version, overdue FROM outbox_visit")
    for table in ("signoff", "outbox_visit", "outbox"):
        op.drop_table(table)


def change_visits() -> None:
    for name, kind in (
        ("patient", Id),
        ("referral_id", Id),
        ("backlog", sa.Text),
        ("note", sa.Text),
    ):
        op.add_column("visit", sa.Column(name, kind))
    run(
        "INSERT INTO patient (id, issuer, patient_id) "
        "SELECT min(id), issuer, patient_id FROM visit WHERE patient_id <> '' GROUP BY issuer, patient_id "
        "UNION ALL SELECT id, '', NULL FROM visit WHERE patient_id = ''"
    )
    run(
        "UPDATE visit SET note = '', patient = coalesce((SELECT id FROM patient "
        "WHERE patient.patient_id = visit.patient_id AND patient.issuer = visit.issuer), id), "
        "backlog = CASE WHEN NOT look_back THEN '' WHEN NOT held THEN 'released' "
        "WHEN EXISTS (SELECT 1 FROM file WHERE visit_id = visit.id AND NOT first_sweep) THEN 'late' "
        "ELSE 'first sweep' END"
    )
    op.create_index("ix_visit_patient", "visit", ["patient"])
    bring_back_hidden_visits()
    add_referrals()
    # SQLite builds the table again, and would lose these indexes' directions and conditions.
    for name in ("by_patient", "by_urgency", "stale", "to_mail", "rescreened"):
        op.drop_index(f"visit_{name}", "visit")
    with op.batch_alter_table("visit") as visit:
        for name in ("issuer", "patient_id", "look_back", "state_note"):
            visit.drop_column(name)
        for name in ("patient", "backlog", "note"):
            visit.alter_column(name, nullable=False)
        visit.alter_column("mail_due_at", new_column_name="deliver_at")
        visit.create_foreign_key("visit_patient_fkey", "patient", ["patient"], ["id"])
        visit.create_foreign_key("visit_referral_id_fkey", "referral", ["referral_id"], ["id"])
    op.create_index("ix_visit_referral_id", "visit", ["referral_id"])
    ranked = ["superseded", "held", "due_on", "id", "state", "clinic", "needs_review", "signed"]
    op.create_index("visit_by_urgency", "visit", [sa.literal_column("urgency DESC"), *ranked])
    partial_index("visit_stale", "visit", ["stale_since"], "stale_since IS NOT NULL")
    partial_index("visit_to_deliver", "visit", ["deliver_at"], "deliver_at IS NOT NULL")
    partial_index("visit_rescreened", "visit", ["rescreened_from"], "rescreened_from IS NOT NULL")
    partial_index("visit_late", "visit", ["urgency"], "backlog = 'late'")


DECIDED = (
    "SELECT visit.*, decision.report, decision.decided_at FROM visit JOIN decision "
    "ON decision.visit_id = visit.id AND decision.version = visit.version WHERE urgency IS NOT NULL"
)


def bring_back_hidden_visits() -> None:
    for rows in batches(f"{DECIDED} AND held AND (superseded OR backlog = 'late')", "visit"):
        theirs = defaultdict(list)
        for each in run(f"{DECIDED} AND patient IN :ids", ids=[row.patient for row in rows]):
            theirs[each.patient].append((day(each.found_on), json.loads(each.report)))
        for row in rows:
            report = json.loads(row.report)
            acted_on = row.state == "booked" or (
                row.state == "open" and (row.state_on or row.state_note)
            )
            # No visit that was found before a late referral answers it.
            since = day(row.found_on) if row.backlog == "late" and row.urgency >= 3 else date.min
            later = (each for found_on, each in theirs[row.patient] if found_on >= since)
            if row.superseded and not acted_on and any(supersedes(it, report) for it in later):
                continue
            notes = [WAS_HIDDEN] if row.superseded else []
            if row.backlog == "late" and row.taken_on and not trusted_day(report):
                notes.append(WRONG_CLOCK)
            elif (
                row.backlog == "late"
                and row.taken_on
                and (day(row.found_on) - day(row.taken_on)).days <= 180
            ):
                notes.append(LATE_UPLOAD)
            run(
                "UPDATE visit SET superseded = false, note = :note WHERE id = :id",
                note=" ".join(notes),
                id=row.id,
            )


def day(value: object) -> date:
    return date.fromisoformat(str(value))


def trusted_day(report: Json) -> str:
    who = report["identity"]
    taken: str = who["taken_on"] or ""
    possible = taken >= max("1990-01-01", who["birth_date"] or "") and not taken.startswith(
        "2000-01"
    )
    return taken if possible and taken == report["counted_from"] else ""


def supersedes(later: Json, earlier: Json) -> bool:
    """No grader's record says which visits they were shown, so only urgency can answer urgency."""
    one, other = later["identity"], earlier["identity"]
    words = [set(re.findall(r"\w+", each["patient_name"].casefold())) for each in (one, other)]
    doubtful = (
        later["doubts"]
        or earlier["doubts"]
        or PLACEHOLDER.fullmatch(re.sub(r"[\W_]", "", one["patient_id"].casefold()))
        or not (words[0] <= words[1] or words[1] <= words[0])
    )
    if doubtful or not "" < trusted_day(earlier) < trusted_day(later):
        return False
    urgency, seen_again = earlier["assessment"]["urgency"], gradable_eyes(later)
    # Where one eye's photographs explain the urgency, only that eye has to be seen again.
    worst = max(each["grade"] or 0 for each in earlier["photographs"])
    at_stake = {
        each["eye"] for each in earlier["photographs"] if (each["grade"] or 0) >= min(worst, 2)
    }
    if earlier["reading"] or None in at_stake or not worst or (0, 1, 3, 4, 5)[worst] != urgency:
        at_stake = {"left", "right"}
    signed = earlier["reading"] or {"refer": False, "eyes": []}
    oedema = any(each["oedema"] for each in signed["eyes"])
    clears = urgency < 4 and not (signed["refer"] or oedema)
    return at_stake <= seen_again and (clears or later["assessment"]["urgency"] >= urgency)


def gradable_eyes(report: Json) -> set[str]:
    if report["reading"]:
        return {each["eye"] for each in report["reading"]["eyes"] if each["quality"] == "gradable"}
    return {each["eye"] for each in report["photographs"] if each["outcome"] == "graded"}


def add_referrals() -> None:
    """One for each visit that had a state. The audit trail has who took each step, and when."""
    run("UPDATE visit SET state = '' WHERE superseded AND state = 'open'")
    run("INSERT INTO referral (id, patient) SELECT id, patient FROM visit WHERE state <> ''")
    run("UPDATE visit SET referral_id = id WHERE state <> ''")
    insert = sa.text(
        "INSERT INTO referral_event (referral_id, step, at, actor, day, note, urgency, digests) "
        "VALUES (:referral_id, :step, :at, :actor, :day, :note, :urgency, :digests)"
    )
    select = (
        "SELECT visit.*, report, decided_at, (SELECT min(decided_at) FROM decision first WHERE first.visit_id = visit.id) AS opened_at "
        "FROM visit JOIN decision ON decision.visit_id = visit.id AND decision.version = visit.version WHERE state <> ''"
    )
    for rows in batches(select, "visit"):
        steps = defaultdict(list)
        trail = (
            "SELECT * FROM audit WHERE reference IN :references AND action IN :steps ORDER BY id"
        )
        for entry in run(
            trail, references=[row.reference for row in rows], steps=list(STATE_AFTER)
        ):
            steps[entry.reference].append(event(entry.action, entry.at, entry.actor))
        op.get_bind().execute(
            insert, [each for row in rows for each in events_of(row, steps[row.reference])]
        )
    run("UPDATE visit SET state_on = NULL WHERE state NOT IN ('booked', 'seen')")


def event(step: str, at: datetime | str, actor: str = "drscreen") -> Json:
    return {"step": step, "at": at, "actor": actor, "day": None, "note": ""}


def events_of(visit: Any, taken: list[Json]) -> list[Json]:
    """Only the last step that a person took kept its day and its note."""
    events = [event("opened", visit.opened_at), *taken]
    if taken:
        taken[-1] |= {"day": visit.state_on, "note": visit.state_note}
    if STATE_AFTER.get(events[-1]["step"], "open") != visit.state:
        events.append(event("reopened" if visit.state == "open" else visit.state, visit.decided_at))
    report = json.loads(visit.report)
    digests = sorted({each["digest"] for each in report["photographs"]} - {""})
    known = {"urgency": report["assessment"]["urgency"], "digests": json.dumps(digests)}
    return [each | known | {"referral_id": visit.id} for each in events]
