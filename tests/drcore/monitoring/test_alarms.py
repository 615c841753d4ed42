from datetime import timedelta

from drcore.monitoring import acknowledging, alarms
from drcore.store import columns, queue
from drcore.store import site as facts
from tests.pictures import TODAY, encoded, eye


def test_waiting_work_with_no_worker_is_an_alarm(site, monkeypatch):
    site.put("a", b"x")
    site.sweep()
    assert site.alarms() == []
    monkeypatch.setattr(alarms, "now", lambda: columns.now() + timedelta(days=2))
    assert "no worker" in site.alarms()[0]
    with site.database.write() as connection:
        facts.beat(connection, facts.Service(process_id="elsewhere:1:2", role="worker"))
    assert "more than a day" in site.alarms()[0]


def test_a_missed_night_is_an_alarm(site):
    for days, expected in ((3, 1), (0, 0)):
        with site.database.write() as connection:
            facts.claim_night(connection, TODAY - timedelta(days=days), "a:1:1")
            facts.finish_night(connection, TODAY - timedelta(days=days))
        assert sum("no sweep last night" in each for each in site.alarms()) == expected


def test_a_jump_in_ungradable_photographs_is_an_alarm(site, monkeypatch):
    monkeypatch.setattr(alarms, "_RECENT", 3)
    for number in range(9):
        site.put(f"{number}.jpg", encoded(eye(number) // (1 if number < 6 else 16)))
        site.screen()
        assert bool(site.alarms()) == (number >= 6)


def test_unreadable_files_can_be_tried_again(site):
    site.visit("P1")
    site.sweep()
    for _ in range(2 * queue.MOST_ATTEMPTS - 1):
        with site.database.write() as connection:
            queue.claim(connection, "a:1:1", 8, -1)
    site.screen()
    assert "unreadable" in site.outcomes().values()
    site.command("retry")
    site.screen()
    assert site.urgencies() == {"P1": "routine"}


def test_an_acknowledged_alarm_returns_when_it_gets_worse(any_site):
    def overdue(patient, seed):
        any_site.visit(patient, seed, day=TODAY - timedelta(days=20))
        any_site.screen()
        (visit,) = [each for each in any_site.visits() if each["patient_id"] == patient]
        any_site.sign(visit, 4, 0)
        return visit

    first = overdue("P1", 0)
    assert any_site.command("alarm", "list").stdout.startswith("overdue: Urgent referrals")
    any_site.command("alarm", "acknowledge", "nothing", status=1)
    any_site.command("alarm", "acknowledge", "overdue")
    assert "Acknowledged: Urgent" in any_site.command("status", "--check").stdout
    any_site.follow(first, "seen")
    overdue("P2", 2)
    assert any_site.alarms() == ["Urgent referrals that are overdue: 1."]


def test_an_acknowledged_fault_that_ends_and_returns_is_an_alarm_again(site):
    def set_fault(text):
        with site.database.write() as connection:
            facts.set_fault(connection, "the relay", text)
        acknowledging.forget_what_ended(site.database, site.settings)

    set_fault("It is down.")
    acknowledging.acknowledge(site.database, site.settings, "the-relay", "me")
    set_fault("It is down.")
    assert site.alarms() == []
    set_fault(""), set_fault("It is down.")
    assert site.alarms() == ["It is down."]
