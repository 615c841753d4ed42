"""A site that a release wrote opens whole.

The folder 0002 holds dumps of made-up patients from commit e59eb24, with previews blanked, and what
that release printed about them. Each patient's ID says what happened to them.
"""

import csv
import io
import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import select

from drcore.accounts import logins
from drcore.reports import exports
from drcore.reports.files import find_lost
from drcore.store import tables, visits
from tests.pictures import dicom
from tests.site import PASSWORD

DUMPS = Path(__file__).parent / "0002"
SETTINGS = """
[[clinics]]
name = "North"
to = "north@example.org"
folders = "north"
[urgency.urgent]
days = 14
"""


@pytest.fixture
def released(any_site, relay):
    """The site, and what the release printed."""
    kind = "postgresql" if os.environ.get("DRSCREEN_DATABASE_URL") else "sqlite"
    dump, said = (
        (DUMPS / f"{kind}.sql").read_text(),
        json.loads((DUMPS / f"{kind}.json").read_text()),
    )
    execute(any_site, dump)
    for page in said.pop("pages"):
        (any_site.home / page).parent.mkdir(parents=True, exist_ok=True)
        (any_site.home / page).touch()
    any_site.configure_archive(SETTINGS)
    return any_site, said


def execute(site, script):
    """Without opening the site, which would migrate it."""
    if url := os.environ.get("DRSCREEN_DATABASE_URL"):
        with psycopg.connect(url) as connection:
            connection.execute(script)
    else:
        with closing(sqlite3.connect(site.home / "drscreen.sqlite")) as connection:
            connection.executescript(script)


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def by_patient(listed):
    return {(each["patient_id"], each["held"]): each for each in listed}


def restore_archive(site):
    """Files of the same size and time, which a sweep therefore does not open."""
    with site.database.read() as connection:
        files = connection.execute(select(tables.file).where(tables.file.c.path != "")).all()
    for file in files:
        os.utime(site.put(file.path, bytes(file.size)), ns=(file.mtime_ns,) * 2)


def test_everything_is_there_and_what_was_hidden_is_back(released):
    site, said = released
    site.command("migrate")
    for name, export in {
        "export images": exports.export_images,
        "export audit": lambda connection, out: exports.export_audit(connection, out, None),
        "mail list": exports.export_outbox,
    }.items():
        before = rows(said[name])
        now = [{key: row[key] for key in before[0]} for row in site.export(export)]
        assert [row for row in now if row.get("action") != "applied settings"] == before
    expected = by_patient(rows(said["export visits"]))
    expected["HIDDEN", "true"]["superseded"] = "false"
    expected["ANSWERED", "true"]["state"] = ""
    now = by_patient(site.visits())
    assert {
        key: {name: row[name] for name in expected[key]} for key, row in now.items()
    } == expected
    notes = {each["patient_id"]: each["note"] for each in site.look_back()}
    causes = {"HIDDEN": "a later visit", "CLOCK": "not trusted", "LATE": "over 30 days", "": ""}
    assert notes.keys() == causes.keys()
    assert all(causes[patient] in note for patient, note in notes.items())
    assert logins.log_in(site.database, "north", PASSWORD).clinic == "North"


def test_a_late_referral_that_an_earlier_find_had_superseded_is_back(released):
    site, _ = released
    execute(
        site,
        "UPDATE file SET first_sweep = false WHERE patient_id = 'ANSWERED';"
        "UPDATE visit SET found_on = '2027-01-05' WHERE patient_id = 'ANSWERED' AND superseded",
    )
    assert "a later visit" in by_patient(site.look_back())["ANSWERED", "true"]["note"]


def test_signatures_become_readings_and_steps_become_events(released):
    site, _ = released
    booked = by_patient(site.visits())["BOOKED", "false"]
    record = site.record(booked)
    with site.database.read() as connection:
        [readings] = visits.readings(connection, [record.id]).values()
    assert [(each.reason, each.eyes[0].grade) for each in readings] == [
        ("First look", 2),
        ("Second look", 3),
    ]
    *earlier, last = site.events(booked)
    assert [each.step for each in earlier] == ["opened", "booked", "missed"]
    assert (last.step, last.actor, str(last.day), last.note) == (
        "booked",
        "clerk",
        "2027-01-09",
        "By letter",
    )
    site.sign(booked, 4, 0)
    assert site.events(booked)[-1].step == "reopened"


def test_nothing_is_decided_again_or_sent_twice(released, relay):
    site, _ = released
    before = site.visits()
    restore_archive(site)
    site.screen()
    assert site.visits() == before
    mails = relay.take()
    (report,) = [each["Subject"] for each in mails if "digest" not in each["Subject"]]
    assert report.endswith(by_patient(before)["WAITING", "false"]["visit"])
    assert not any("SEEN" in each.get_body(["plain"]).get_content() for each in mails)
    # Deciding the old evidence afresh gives the same reports, so a new sweep corrects nothing.
    with site.database.write() as connection:
        visits.mark_stale(connection, connection.scalars(select(tables.visit.c.id)).all())
    site.screen()
    assert (site.visits(), relay.take()) == (before, [])


def test_erasures_hold_and_old_reports_can_be_written_again(released):
    site, _ = released
    restore_archive(site)
    with site.database.read() as connection:
        size = connection.scalar(
            select(tables.file.c.size).where(tables.file.c.erased).order_by("id").limit(1)
        )
        assert connection.execute(select(tables.tombstone)).all()
    site.put("north/ERASED-10/a.dcm", dicom(patient="ERASED")[:2000].ljust(size, b"\0"))
    for page in site.home.glob("reports/*/*"):
        page.unlink()
    find_lost(site.database, site.home)
    site.screen()
    assert "ERASED" not in site.urgencies()
    assert "Their note: Second look" in site.report(by_patient(site.visits())["BOOKED", "false"])
