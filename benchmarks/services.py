"""Celery's cost, a worker's memory, the watcher's delay, and the wait for a dead worker's files.

python -m benchmarks.services celery FOLDER_OF_PHOTOGRAPHS WORK_FOLDER
python -m benchmarks.services memory WORK_FOLDER
python -m benchmarks.services delay WORK_FOLDER
python -m benchmarks.services takeover WORK_FOLDER
"""

import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import psycopg

from benchmarks.faults import ask, build_archive, unfinished
from benchmarks.measure import resident
from tests.pictures import dicom
from tests.servers import Postgres, Redis, Service, wait_for
from tests.site import COMMAND

RESULTS = "SELECT count(*) FROM result"


def fresh(work, postgres):
    shutil.rmtree(work / "home", ignore_errors=True)
    work.mkdir(parents=True, exist_ok=True)
    url = postgres.new_database()
    return url, os.environ | {"DRSCREEN_HOME": str(work / "home"), "DRSCREEN_DATABASE_URL": url}


@contextmanager
def hospital(archive, work, env):
    with Redis() as redis:
        env = env | {"DRSCREEN_BROKER_URL": redis.url}
        with (
            Service([*COMMAND, "worker"], work / "worker.log", env) as worker,
            Service([*COMMAND, "watch", archive], work / "watcher.log", env),
        ):
            yield worker


def steady_rate(home_env):
    """From the first stored result to the last, so that start-up counts on neither side."""
    query = "SELECT count(*), min(created_at), max(created_at) FROM result"
    if url := home_env.get("DRSCREEN_DATABASE_URL"):
        with psycopg.connect(url) as connection:
            count, first, last = connection.execute(query).fetchone()
    else:
        connection = sqlite3.connect(Path(home_env["DRSCREEN_HOME"], "drscreen.sqlite"))
        count, *times = connection.execute(query).fetchone()
        first, last = map(datetime.fromisoformat, times)
    return count / (last - first).total_seconds()


def until_done(url, count, each_second=lambda done: None):
    while (done := ask(url, RESULTS) or 0) < count or unfinished(url):
        each_second(done)
        time.sleep(1 if done > count - 200 else 3)


def celery(archive, work):
    count, work, ratios = len(os.listdir(archive)), Path(work), []
    with Postgres() as postgres:
        for _ in range(3):
            url, env = fresh(work, postgres)
            alone = {name: value for name, value in env.items() if name != "DRSCREEN_DATABASE_URL"}
            subprocess.run([*COMMAND, "run", archive], env=alone, check=True, capture_output=True)
            with hospital(archive, work, env):
                until_done(url, count)
            ratios.append(steady_rate(env) / steady_rate(alone))
            print(f"embedded {steady_rate(alone):.1f}/s, Celery {steady_rate(env):.1f}/s")
    print(f"Celery with PostgreSQL: {statistics.median(ratios):.2f}x embedded with SQLite")


def memory(work, count=10_000):
    work, seen = Path(work), {}
    build_archive(work / f"archive-{count}", count)
    with Postgres() as postgres:
        url, env = fresh(work, postgres)
        env["DRSCREEN_WORKERS"] = "1"
        with hospital(work / f"archive-{count}", work, env) as worker:
            until_done(
                url, count, lambda done: seen.setdefault(done // 1000, resident(worker.process))
            )
            seen[count // 1000] = resident(worker.process)
    print("MB after each thousand:", {key: round(value) for key, value in seen.items() if key})
    print(f"End against the first thousand: {seen[count // 1000] / seen[1]:.2f}x")


def delay(work, count=100_000):
    """The old files are small text files: only their number matters to a poll."""
    work = Path(work)
    archive = work / f"archive-of-{count}"
    shutil.rmtree(archive / "000/new", ignore_errors=True)
    for number in range(count if not archive.exists() else 0):
        (folder := archive / f"{number // 1000:03}").mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.txt").write_text("old")
    with Postgres() as postgres:
        url, env = fresh(work, postgres)
        with hospital(archive, work, env):
            wait_for(lambda: ask(url, "SELECT count(*) FROM nightly WHERE finished"), 600)
            for number in range(5):
                time.sleep(1.3 * number)
                backlog = unfinished(url)
                (folder := archive / f"000/new/{number}").mkdir(parents=True)
                (folder / "eye.dcm").write_bytes(dicom(number, patient=f"P{number}"))
                started = time.monotonic()
                wait_for(lambda: len(list(work.glob("home/reports/*/*.html"))) > number)  # noqa: B023
                print(f"Report after {time.monotonic() - started:.1f} s, backlog {backlog:,}")


def takeover(work, count=200):
    """The dead worker's leases are put down to another machine, so they must run out."""
    work = Path(work)
    build_archive(work / f"archive-{count}", count)
    with Postgres() as postgres:
        url, env = fresh(work, postgres)
        with hospital(work / f"archive-{count}", work, env) as worker:
            wait_for(lambda: ask(url, RESULTS))
            worker.__exit__()
            killed = time.monotonic()
            with psycopg.connect(url) as connection:
                elsewhere = (
                    "UPDATE file SET worker_id = 'elsewhere:1:2' WHERE worker_id IS NOT NULL"
                )
                held = connection.execute(elsewhere).rowcount
            worker.__enter__()
            until_done(url, count)
            print(
                f"The {held} files that it held were done after {time.monotonic() - killed:.0f} s"
            )


if __name__ == "__main__":
    {"celery": celery, "memory": memory, "delay": delay, "takeover": takeover}[sys.argv[1]](
        *sys.argv[2:]
    )
