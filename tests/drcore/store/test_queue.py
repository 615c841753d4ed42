from concurrent.futures import ThreadPoolExecutor

from drcore.clinical.finding import Finding
from drcore.clinical.grades import Outcome
from drcore.store import queue
from tests.pictures import dicom


def claim(site, holder="a:1", most=4, seconds=100):
    with site.database.write() as connection:
        return queue.claim(connection, holder, most, seconds)


def fill(site, count, prefix=""):
    for number in range(count):
        site.put(f"{prefix}{number:03}", b"text")
    site.sweep()


def test_no_file_is_claimed_twice(any_site):
    fill(any_site, 90)
    with ThreadPoolExecutor(4) as threads:
        batches = list(threads.map(lambda n: claim(any_site, f"a:{n}"), range(30)))
    paths = [each.path for batch in batches for each in batch]
    assert len(paths) == len(set(paths)) == 90
    assert max(map(len, batches)) == 4


def test_files_from_a_lapsed_lease_come_one_at_a_time_and_the_old_holder_is_fenced(any_site):
    fill(any_site, 3)
    stale = claim(any_site, seconds=-1)
    (fresh,) = claim(any_site, "b:2")
    assert fresh.attempt == 2
    (old,) = [each for each in stale if each.path == fresh.path]
    with any_site.database.write() as connection:
        queue.complete(connection, fresh, Finding(outcome=Outcome.UNSUPPORTED))
        queue.complete(connection, old, Finding(outcome=Outcome.UNREADABLE))
    assert any_site.outcomes()[fresh.path] == "unsupported"


def test_new_arrivals_go_ahead_of_a_backlog(any_site):
    fill(any_site, 20)
    fill(any_site, 2, "new")
    assert [each.path for each in claim(any_site, most=2)] == ["new000", "new001"]


def test_a_file_that_keeps_killing_workers_is_set_aside_and_counts_in_its_visit(any_site):
    any_site.put("poison.dcm", dicom())
    any_site.sweep()
    for _ in range(queue.MOST_ATTEMPTS):
        claim(any_site, seconds=-1)
    any_site.screen()
    assert "crashed or hung" in any_site.images()["poison.dcm"]["reason"]
    assert any_site.urgencies() == {"P1": "review"}
