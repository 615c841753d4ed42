"""A home folder and an archive, screened in this process or through the real command."""

import csv
import io
import os
import re
import subprocess
import sys
from pathlib import Path

from drcore.clinical.grades import Grade
from drcore.clinical.identity import Eye, Identity
from drcore.clinical.reading import EyeGrade, Quality, Reading
from drcore.clinical.referral import Step
from drcore.monitoring.acknowledging import sounding_and_quiet
from drcore.reports import exports
from drcore.settings import load_settings
from drcore.site import home
from drcore.site.rules import apply_settings
from drcore.store import lists, referrals
from drcore.visits import correcting, erasing, following, signing
from scheduler.collector import Collector
from scheduler.delivery import send
from scheduler.intake.sweep import sweep_or_note
from tests.pictures import TODAY, dicom
from tests.servers import Service
from worker.loop import Worker

COMMAND = [sys.executable, "-m", "drscreen"]
POISON = str(Path(__file__).parent / "poison")
PASSWORD = "correct horse battery"


class Site:
    def __init__(self, folder, screener):
        self.folder, self.screener = folder, screener
        self.home, self.archive = folder / "home", folder / "archive"
        self.archive.mkdir()
        self.home.mkdir()
        self._database = None

    @property
    def settings(self):
        return load_settings()

    @property
    def database(self):
        self._database = self._database or home.open_site(self.settings, leading=True).database
        return self._database

    def opened(self):
        """As `run` finds it: with the settings as they are now, applied."""
        apply_settings(self.database, self.settings)
        return home.Site(self.settings, self.database)

    def close(self):
        if self._database:
            self._database.engine.dispose()

    def configure(self, text):
        (self.home / "drscreen.toml").write_text(text)

    def configure_archive(self, text):
        self.configure(f'[[archives]]\nname = "main"\npath = "{self.archive}"\n{text}')

    def put(self, name, data):
        path = self.archive / name
        path.parent.mkdir(parents=True, exist_ok=True)
        before = path.stat().st_mtime_ns if path.exists() else None
        path.write_bytes(data)
        if before:  # the clock may not have ticked
            os.utime(path, ns=(before + 10**9, before + 10**9))
        return path

    def archives(self):
        return self.settings.archives or self.settings.archives_for(str(self.archive))

    def sweep(self):
        return [sweep_or_note(self.opened(), each) for each in self.archives()]

    def worker(self):
        return Worker(self.settings, self.database, self.screener, "test:1:1")

    def collect(self):
        Collector(self.opened(), self.archives()).finish()

    def send(self, at_once=True):
        send(self.opened(), at_once=at_once)

    def screen(self, mail=True):
        assert not any(self.sweep())
        self.worker().drain(lambda: False)
        self.collect()
        if mail:
            self.send()

    def visit(self, patient="P1", seed=0, lesions=0, folder=".", **facts):
        """Both eyes, with any lesions in the right one."""
        self.put(f"{folder}/{patient}-{seed}/a.dcm", dicom(seed, lesions, patient, "R", **facts))
        self.put(f"{folder}/{patient}-{seed}/b.dcm", dicom(seed + 1, 0, patient, "L", **facts))

    def sign(self, visit, right, left, oedema=False, reason="Looked closely", **facts):
        """Each eye is a grade, or a quality that has none."""
        eyes = tuple(
            EyeGrade(eye=eye, quality=said)
            if isinstance(said, Quality)
            else EyeGrade(eye=eye, quality=Quality.GRADABLE, grade=Grade(said), oedema=oedema)
            for eye, said in zip(Eye, (right, left), strict=True)
        )
        reading = Reading(grader="grader", signed_on=TODAY, eyes=eyes, reason=reason, **facts)
        version = int(re.search(r"v(\d+).html", visit["report"])[1])
        signing.sign(self.database, visit["visit"], version, reading)
        self.opened().write_reports()

    def record(self, visit):
        with self.database.read() as connection:
            return lists.one(connection, visit["visit"], None)

    def events(self, visit):
        record = self.record(visit)
        with self.database.read() as connection:
            return referrals.of_patients(connection, [record.patient])[record.referral_id].events

    def follow(self, visit, step, day=TODAY, note="A note", clinic=None):
        with self.database.read() as connection:
            shown = lists.one(connection, visit["visit"], None)
            expected = following.standing(shown, lists.other_visits(connection, shown))
        request = following.Request(
            step=Step(step), actor="clerk", clinic=clinic, expected=expected, day=day, note=note
        )
        following.follow(self.database, visit["visit"], request)

    def reassign(self, path, **facts):
        correcting.reassign(self.database, path, Identity(**facts), "me")
        self.collect()

    def erase(self, patient_id, issuer=""):
        erased = erasing.erase(self.database, issuer, patient_id, "me")
        self.collect()
        return erased

    def mail_to(self, relay, monkeypatch):
        mail = {"HOST": "127.0.0.1", "PORT": relay.port, "SENDER": "screening@example.org"}
        for name, value in (mail | {"FALLBACK_TO": "fallback@example.org"}).items():
            monkeypatch.setenv(f"DRSCREEN_MAIL__{name}", str(value))

    def alarms(self):
        with self.database.read() as connection:
            return [alarm.text for alarm in sounding_and_quiet(connection, self.settings)[0]]

    def service(self, *arguments):
        return Service([*COMMAND, *arguments], self.folder / f"{arguments[0]}.log")

    def images(self):
        return {row["path"]: row for row in self.export(exports.export_images)}

    def outcomes(self):
        return {path: row["outcome"] for path, row in self.images().items()}

    def visits(self):
        return self.export(exports.export_visits)

    def look_back(self):
        return self.export(exports.export_look_back)

    def referrals(self):
        return self.export(exports.export_referrals)

    def outbox(self):
        return self.export(exports.export_outbox)

    def urgencies(self):
        return {row["patient_id"]: row["urgency"] for row in self.visits()}

    def report(self, visit):
        return words((self.home / visit["report"]).read_text())

    def command(self, *arguments, status=0, **options):
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    def export(self, export):
        with self.database.read() as connection:
            export(connection, out := io.StringIO())
        return list(csv.DictReader(io.StringIO(out.getvalue())))


def words(page):
    """What a reader sees."""
    return " ".join(re.sub(r"(?s)<style.*?</style>|<[^>]*>", "", page).split())


def said(message):
    return " ".join(words(message.get_body([kind]).get_content()) for kind in ("html", "plain"))


def reports(messages):
    return [each for each in messages if "digest" not in each["Subject"]]
