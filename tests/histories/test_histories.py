"""Random histories of a site. HISTORIES=500 plays more of them than CI has time for."""

import os
import re
import shutil
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import date, timedelta
from itertools import count

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from sqlalchemy import event, select

from drcore.clinical.grades import Grade, Outcome
from drcore.clinical.identity import Eye, Identity
from drcore.clinical.policy import Urgency
from drcore.clinical.reading import EyeGrade, Quality, Reading
from drcore.errors import JobError, NotAllowed
from drcore.site import model as site_model
from drcore.store import outbox, queue, tables
from drcore.visits import correcting, releasing, signing
from scheduler.delivery import loop
from tests.histories import promises
from tests.histories.archive import Described, DescribedScreener
from tests.pictures import TODAY
from tests.servers import Relay
from tests.site import Site

AGES = (0, 0, 0, 5, 40, 200, 200, 900)
DAYS = st.sampled_from([*(TODAY - timedelta(days=age) for age in AGES), None, date(2000, 1, 1)])
PATIENTS = st.sampled_from([0, 0, 0, 1, 1, 2, "", "ANONYMOUS"])
GRADES = st.sampled_from([(0, 0), (0, 0), (1, 1), (2, 2), (3, 3), (4, 4), (2, 0), (0, 4), (4, 2)])
QUALITY = st.sampled_from([Outcome.GRADED] * 4 + [Outcome.UNGRADABLE])
EYES = st.sampled_from([[*Eye], [*Eye], [*Eye], [Eye.RIGHT], [Eye.LEFT], [None]])
FOLDERS = st.sampled_from(["north", "north", "south"])
SIGNED = st.sampled_from([0, 0, 1, 2, 4, Quality.UNGRADABLE, Quality.IMPOSSIBLE])
ANY = st.integers(0, 99)
# After an act: all the work, none of it, only the mail, or a crash at that many statements.
THEN = st.sampled_from(["work", "work", "work", "wait", "mail"]) | st.integers(1, 120)


class Crash(BaseException):
    pass


class History(RuleBasedStateMachine):
    def __init__(self, site, relay):
        super().__init__()
        self.site, self.relay, self.numbers = site, relay, count()
        self.files, self.erased, self.patients = {}, [], ["ID0Z", "ID1Z", "ID2Z"]
        self.signed, self.ended, self.reassigned = {}, set(), {}
        self.rules = {"issuer": "", "folder": "north"}
        relay.on_rcpt = relay.on_data = lambda _: None
        self.configure()
        site.put("keep", Described(9999, "", "", None, None, Outcome.GRADED, (0, 0), "").as_bytes())

    def teardown(self):
        self.site.close()
        shutil.rmtree(self.site.folder)

    @initialize(
        visits=st.lists(st.tuples(PATIENTS, DAYS, EYES, GRADES, QUALITY, FOLDERS), max_size=4)
    )
    def backlog(self, visits):
        for visit in visits:
            self.photograph(*visit)
        self.site.screen()

    @rule(
        who=PATIENTS, day=DAYS, eyes=EYES, grades=GRADES, outcome=QUALITY, folder=FOLDERS, then=THEN
    )
    def arrive(self, who, day, eyes, grades, outcome, folder, then):
        self.photograph(who, day, eyes, grades, outcome, folder)
        self.go_on(then)

    @precondition(lambda self: self.files)
    @rule(
        which=ANY,
        change=st.sampled_from(
            ["cut", "touch", "rename", "copy", "delete", "retake", "name", "eye"]
        ),
        folder=FOLDERS,
        then=THEN,
    )
    def change_file(self, which, change, folder, then):
        file = self.files[path := pick(self.files, which)]
        if change in ("rename", "copy"):
            self.put(f"{folder}/{next(self.numbers)}", file)
        if change in ("rename", "delete"):
            self.remove(path)
        elif change == "cut":
            self.put(path, replace(file, cut=not file.cut))
        elif change == "touch" or file.patient in self.erased:
            self.put(path, file)
        elif change == "retake":
            self.put(path, replace(file, number=next(self.numbers), grades=(0, 0), cut=False))
        elif change == "name":
            self.put(path, replace(file, name="Roe, Al"))
        elif change == "eye":
            self.put(path, replace(file, eye=Eye.LEFT if file.eye is Eye.RIGHT else Eye.RIGHT))
        self.go_on(then)

    @precondition(lambda self: self.files)
    @rule(which=ANY, who=st.integers(0, 2), beside=st.booleans(), whole=st.booleans(), then=THEN)
    def correct_id(self, which, who, beside, whole, then):
        wrong = self.files[first := pick(self.files, which)]
        for path, file in list(self.files.items()):
            if path == first or (whole and (file.patient, file.day) == (wrong.patient, wrong.day)):
                self.put(f"{path}+" if beside else path, replace(file, patient=self.patients[who]))
        self.go_on(then)

    @precondition(lambda self: self.files)
    @rule(which=ANY, who=st.integers(0, 2), then=THEN)
    def reassign(self, which, who, then):
        path, patient = pick(self.files, which), self.patients[who]
        with self.records() as records:
            row = next((f for f in records.files if f.path == path and not f.replaced_at), None)
        if row and row.digest:
            correcting.reassign(self.site.database, path, Identity(patient_id=patient), "me")
            self.reassigned[row.digest] = patient
        self.go_on(then)

    @rule(which=ANY, grades=st.tuples(SIGNED, SIGNED, SIGNED), then=THEN)
    def sign(self, which, grades, then):
        with self.records() as records, suppress(NotAllowed):
            visit, others = self.opened(records, which)
            eyes = tuple(map(eye_grade, visit.report.eyes, grades))
            shown = tuple(each.report.key for each in others)
            reading = Reading(
                grader="ann", signed_on=TODAY, eyes=eyes, reason="So", visits_shown=shown
            )
            signing.sign(self.site.database, visit.reference, visit.version, reading)
            self.signed |= dict.fromkeys(records.digests_in(visit), False)
            for each in visit.report.photographs:
                found = [it.grade or 0 for it in eyes if each.eye in (None, it.eye)]
                self.signed[each.digest] = bool(each.digest) and max(found) >= 2
        self.go_on(then)

    @precondition(lambda self: self.signed)
    @rule(which=ANY, then=THEN)
    def withdraw(self, which, then):
        with self.records() as records:
            signed = [it for it in records.visits.values() if it.decision and it.report.reading]
        if signed:
            visit = signed[which % len(signed)]
            with suppress(NotAllowed):
                signing.withdraw(self.site.database, visit.reference, visit.version, "ann", "Slip")
                with self.records() as records:
                    earlier_stands = records.visits[visit.id].report.reading
                for digest in visit.report.reading.digests | visit.report.digests:
                    self.signed[digest] = False
                    if not earlier_stands and digest in visit.report.digests:
                        del self.signed[digest]  # the model's result counts again
        self.go_on(then)

    @rule(
        which=ANY,
        step=st.sampled_from(["booked", "booked", "missed", "seen", "closed", "reopened"]),
    )
    def follow(self, which, step):
        with self.records() as records, suppress(NotAllowed):
            visit, others = self.opened(records, which)
            self.site.follow({"visit": visit.reference}, step)
            for each in (visit, *others):
                if each.referral_id == visit.referral_id and step in ("seen", "closed"):
                    self.ended |= records.digests_in(each)

    @rule(who=st.integers(0, 2), then=THEN)
    def erase(self, who, then):
        patient = self.patients[who]
        self.site.screen(mail=False)
        # The archive is the hospital's to correct: a file that is someone else's still names them.
        if any(f.patient == patient and f.digest in self.reassigned for f in self.files.values()):
            return
        try:
            self.site.erase(patient, self.rules["issuer"])
        except JobError as error:
            if not re.search("another patient|yet to be withdrawn", str(error)):
                raise
        else:
            self.erased.append(patient)
            self.patients[who] = f"ID{next(self.numbers) + 3}Z"
        self.go_on(then)

    @rule(then=THEN)
    def change_model(self, then):
        self.site.screener = screener = DescribedScreener(1 - self.site.screener.model)
        site_model.choose(self.site.database, screener.bundle)
        with self.site.database.write() as connection:
            queue.requeue_outdated(connection, screener.bundle.version)
        self.go_on(then)

    @rule(
        change=st.sampled_from([{"issuer": "Mary"}, {"folder": "south"}, {"folder": "north"}]),
        then=THEN,
    )
    def change_settings(self, change, then):
        self.rules |= change
        self.configure()
        self.go_on(then)

    @rule(look_back=st.booleans(), then=THEN)
    def release(self, look_back, then):
        if look_back:
            releasing.release_look_back(self.site.database, [], Urgency.REFERRAL, "me")
        else:
            releasing.release_changes(self.site.database, [], "me")
        self.go_on(then)

    @rule(reply=st.sampled_from([None, None, "451 later", "554 no", "550 no such user", "drop"]))
    def relay_changes(self, reply):
        self.relay.on_rcpt = lambda _: None if reply == "drop" else reply
        self.relay.on_data = lambda server: server.transport.abort() if reply == "drop" else None

    @invariant()
    def promises_hold(self):
        with self.records() as records:
            referable = {}
            for result in records.connection.execute(select(tables.result)):
                referable[result.digest] = referable.get(result.digest, True) and result.grade >= 2
            for digest, by_model in referable.items():
                if self.signed.get(digest, by_model) and digest not in self.ended:
                    assert promises.referable_is_listed(records, digest), digest
            promises.check_no_false_all_clear(records)
            promises.check_recipients_know(records)
            # A file that is read again names its patient until it has been recognised.
            if not any(each.regroup for each in records.files):
                for patient in self.erased:
                    promises.check_nowhere(records, self.site.home, patient)

    def go_on(self, then):
        with self.records() as records:
            before = {each.id for each in outbox.in_state(records.connection, "sent")}
        if then == "work":
            self.site.screen()
            self.check_finished()
        elif then == "mail":
            self.site.send()
        elif then != "wait":
            self.crash_after(then)
        self.check_what_left(before)

    def crash_after(self, statements):
        left, engine = count(statements, -1), self.site.database.engine

        def run_or_crash(*_):
            if next(left) <= 0:
                raise Crash

        event.listen(engine, "before_cursor_execute", run_or_crash)
        with suppress(Crash):
            self.site.screen()
        event.remove(engine, "before_cursor_execute", run_or_crash)
        with self.site.database.write() as connection:
            queue.release(connection, "test:1:1", blame=False)

    def check_finished(self):
        with self.records() as records:
            assert not any(each.regroup or each.due_at for each in records.files)
            assert not any(each.stale_since for each in records.visits.values())
            for visit in records.visits.values():
                assert not visit.deliver_at
                assert not promises.has_outdated_mail(records, visit)
        assert all((self.site.home / each["report"]).exists() for each in self.site.visits())

    def check_what_left(self, sent_before):
        with self.records() as records:
            sent = [
                it for it in outbox.in_state(records.connection, "sent") if it.id not in sent_before
            ]
            tokens = {each["Message-ID"][1:].partition("@")[0] for each in self.relay.take()}
            assert {each.token for each in sent} <= tokens
            for message in (each for each in sent if each.kind != "retraction"):
                for told in outbox.contents(records.connection, message.id):
                    assert told.version == records.visits[told.visit_id].version
                    owners = {self.reassigned.get(each) for each in told.report.digests} - {None}
                    assert owners <= {told.report.identity.patient_id}

    def photograph(self, who, day, eyes, grades, outcome, folder):
        patient = who if isinstance(who, str) else self.patients[who]
        study = f"1.{next(self.numbers)}"
        for eye in eyes:
            number = next(self.numbers)
            self.put(
                f"{folder}/{number}",
                Described(number, patient, "Doe, Jo", day, eye, outcome, grades, study),
            )
            grades, outcome = (0, 0), Outcome.GRADED

    def put(self, path, file):
        self.files[path] = file
        self.site.put(path, file.as_bytes())

    def remove(self, path):
        del self.files[path]
        (self.site.archive / path).unlink()

    def configure(self):
        self.site.configure_archive(
            'issuer = "{issuer}"\n[[clinics]]\nname = "C"\nto = "c@example.org"\n'
            'folders = "{folder}"'.format(**self.rules)
        )

    def opened(self, records, which):
        """A visit as its page shows it, with the patient's others."""
        decided = {key: each for key, each in records.visits.items() if each.urgency is not None}
        if not decided:
            raise NotAllowed
        visit = decided.pop(pick(decided, which))
        return visit, [each for each in decided.values() if each.patient == visit.patient]

    @contextmanager
    def records(self):
        with self.site.database.read() as connection:
            yield promises.Records(connection)


def pick(options, which):
    return sorted(options)[which % len(options)]


def eye_grade(eye, said):
    if isinstance(said, Quality):
        return EyeGrade(eye=eye, quality=said)
    return EyeGrade(eye=eye, quality=Quality.GRADABLE, grade=Grade(said))


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_no_history_hides_a_referral(site, kind, request, monkeypatch):
    monkeypatch.setattr(loop, "is_orphan", lambda _: True)  # after a crash, this process stands in
    numbers = count()

    def new_history():
        (folder := site.folder / str(next(numbers))).mkdir()
        fresh = Site(folder, DescribedScreener(0))
        monkeypatch.setenv("DRSCREEN_HOME", str(fresh.home))
        if kind == "postgresql":
            url = request.getfixturevalue("postgres").new_database()
            monkeypatch.setenv("DRSCREEN_DATABASE_URL", url)
        return History(fresh, relay)

    options = settings(
        max_examples=int(os.environ.get("HISTORIES", "6")),
        stateful_step_count=40,
        suppress_health_check=list(HealthCheck),
        phases=["generate"],  # shrinking would take hours, and the failure is printed step by step
    )
    with Relay() as relay:
        site.mail_to(relay, monkeypatch)
        run_state_machine_as_test(new_history, settings=options)
