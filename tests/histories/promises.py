"""What must hold after every step of any history. None of this calls the rules that it checks."""

from sqlalchemy import select

from drcore.clinical.identity import Eye
from drcore.clinical.policy import Urgency
from drcore.store import lists, outbox, tables, visits
from drcore.store.lists import Filter, Listing


class Records:
    def __init__(self, connection):
        self.connection = connection
        self.visits = {each.id: each for each in visits.load(connection, visits.VISITS)}
        self.files = connection.execute(select(tables.file)).all()
        self.listed = {
            each.id
            for listing in (Listing.QUEUE, Listing.LOOK_BACK)
            for page in range(3)
            for each in lists.page(connection, Filter(listing=listing), page)
        }

    def is_changing(self, visit):
        """The database says that it has yet to be decided again."""
        return visit.stale_since or any(f.regroup for f in self.files if f.visit_id == visit.id)

    def digests_in(self, visit):
        return {each.digest for each in self.files if each.visit_id == visit.id} - {None}


def referable_is_listed(records, digest):
    holders = [each for each in records.files if each.digest == digest]
    if any(each.regroup for each in holders):
        return True
    for file in (each for each in holders if each.visit_id):
        visit = records.visits[file.visit_id]
        if records.is_changing(visit):
            return True
        # A photograph that a good one overwrote asks for a review, and no more.
        least = Urgency.REVIEW if file.overwritten else Urgency.REFERRAL
        if (
            visit.id in records.listed
            and visit.urgency >= least
            and visit.state in ("open", "booked")
        ):
            return True
        if visit.superseded and visit.held and _was_seen_again(records, visit, file):
            return True
    return False


def _was_seen_again(records, visit, file):
    eyes = {file.identity.eye} if file.identity.eye else set(Eye)
    for later in (each for each in records.visits.values() if each.patient == visit.patient):
        if later.urgency is None or not later.taken_on or later.taken_on <= visit.taken_on:
            continue
        answers = visit.urgency < Urgency.URGENT or later.urgency >= visit.urgency
        if eyes <= _eyes_seen(later.report) and (answers or later.report.signed):
            return True
    return False


def _eyes_seen(report):
    seen = {each.eye for each in report.photographs if each.outcome == "graded"}
    signed = report.reading.eyes if report.reading else ()
    return seen | {each.eye for each in signed if each.quality == "gradable"}


def check_no_false_all_clear(records):
    for visit in records.visits.values():
        if visit.patient.patient_id and visit.urgency in (Urgency.ROUTINE, Urgency.FOLLOW_UP):
            report = visit.report
            assert _eyes_seen(report) | set(report.unscreened) >= set(Eye), report
            assert not report.reading or report.digests == report.reading.digests, report


def has_outdated_mail(records, visit):
    return any(
        message.state in ("waiting", "failed") and delivery.version != visit.version
        for message, delivery in outbox.history(records.connection, visit.id)
        if message.kind != "retraction"
    )


def check_recipients_know(records):
    for visit in records.visits.values():
        if visit.deliver_at or visit.rescreened_from is not None:
            continue  # a correction is about to be planned, or is held for a person to release
        if has_outdated_mail(records, visit):
            continue  # it is queued, and is written again before it leaves
        last = {}
        for message, delivery in outbox.history(records.connection, visit.id):
            if message.kind == "retraction":
                last.pop(message.to.recipient, None)
            else:
                last[message.to.recipient] = message.kind, delivery.report
        for kind, told in last.values():
            assert not visit.report.withdrawn, told
            brief = kind == "digest", visit.report.stands
            assert _gist(told, *brief) == _gist(visit.report, *brief), (told, visit.report)


def _gist(report, in_digest, stands):
    who = report.identity
    gist = report.assessment.urgency, report.due_on, who.patient_id, who.patient_name
    return gist if in_digest or stands else (gist, report.eye_grades)


def check_nowhere(records, home, patient_id):
    for table in tables.metadata.sorted_tables:
        assert patient_id not in str(records.connection.execute(select(table)).all()), table.name
    for path in home.rglob("*.html"):
        assert patient_id not in path.read_text(), path
