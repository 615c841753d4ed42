"""Screens through Celery, Redis and PostgreSQL while every part is killed at random.

python -m benchmarks.faults WORK_FOLDER [PHOTOGRAPHS] [KILLS]
"""

import csv
import io
import json
import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg

from tests.pictures import SICK, encoded, eye, numbered
from tests.servers import Postgres, Redis, Service, wait_for
from tests.site import COMMAND, POISON

POISONS = {"poison-1.jpg": "crash", "poison-2.jpg": "crash", "poison-3.jpg": "hang"}


def build_archive(folder, count):
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        if not (path := folder / f"{number:05}.jpg").exists():
            pixels = eye(number % 3, (0, 4, 12, SICK)[number % 4], 512)
            path.write_bytes(encoded(numbered(pixels, number)))


def exported(table, env):
    text = subprocess.check_output([*COMMAND, "export", table], env=env, text=True)
    return list(csv.DictReader(io.StringIO(text)))


def ask(url, query):
    """None while the database is down or not yet made."""
    with suppress(psycopg.Error), psycopg.connect(url) as connection:
        return connection.execute(query).fetchone()[0]
    return None


def unfinished(url):
    return ask(
        url,
        "SELECT (SELECT count(*) FROM file WHERE due_at IS NOT NULL OR regroup IS NOT NULL)"
        " + (SELECT count(*) FROM visit WHERE stale_since IS NOT NULL)"
        " + (SELECT count(*) FROM page_due)",
    )


def trial(work, count, kills, file_timeout):
    archive, rng = work / f"archive-{count}", random.Random(0)
    build_archive(archive, count)
    for name in POISONS:
        (archive / name).unlink(missing_ok=True)
    for home in ("embedded", "hospital"):
        shutil.rmtree(work / home, ignore_errors=True)
    embedded = os.environ | {"DRSCREEN_HOME": str(work / "embedded")}
    subprocess.run([*COMMAND, "run", archive], env=embedded, check=True, capture_output=True)
    for name, fault in POISONS.items():
        (archive / name).write_bytes(encoded(eye(size=256), comment=fault))

    with Postgres() as postgres, Redis() as redis:
        url = postgres.new_database()
        env = os.environ | {
            "DRSCREEN_HOME": str(work / "hospital"),
            "DRSCREEN_DATABASE_URL": url,
            "DRSCREEN_BROKER_URL": redis.url,
            "DRSCREEN_FILE_TIMEOUT": str(file_timeout),
            "PYTHONPATH": POISON,
        }
        watcher = Service([*COMMAND, "watch", archive], work / "watcher.log", env)
        worker = Service([*COMMAND, "worker"], work / "worker.log", env)
        made = dict.fromkeys(["child", "worker", "watcher", "redis", "postgres"], 0)
        outages = ["redis", "postgres"]
        victims = [
            *["child", "worker", "watcher"] * (kills // 3),
            *["child"] * (kills % 3),
            *outages,
        ]
        rng.shuffle(victims)
        with watcher, worker:
            for number, victim in enumerate(victims, start=1):
                # Each blow falls at its own share of the work, so all of them land in mid-job.
                share = 0.9 * count * number / len(victims)
                wait_for(lambda: (ask(url, "SELECT count(*) FROM result") or 0) >= share, 300)  # noqa: B023
                if victim == "child":
                    with suppress(psutil.NoSuchProcess):
                        rng.choice(wait_for(worker.process.children)).kill()
                elif victim == "redis":
                    redis.wipe()
                elif victim == "postgres":
                    wait_for(lambda: ask(url, "SELECT count(*) FROM service WHERE role='watcher'"))
                    postgres.control("restart")
                else:
                    {"worker": worker, "watcher": watcher}[victim].restart()
                made[victim] += 1
                time.sleep(rng.uniform(0, 0.2))
                for service in (worker, watcher):  # as a service manager would
                    if service.process.poll() is not None:
                        service.restart()
            wait_for(lambda: unfinished(url) == 0, 600)
        files = {row["path"]: row for row in exported("images", env)}
        visits = exported("visits", env)
        results = ask(url, "SELECT count(*) FROM result")
    expected = {row["path"]: row for row in exported("images", embedded)}
    facts = ("outcome", "grade", "referable_probability")
    reported = {each["visit"] for each in visits if (work / "hospital" / each["report"]).exists()}
    return {
        "faults": made,
        "lost": sum(files.get(path, {}).get("visit") not in reported for path in expected),
        "doubled": max(results, len(visits), len(files) - len(POISONS)) - count,
        "set aside": sorted(path for path, row in files.items() if row["outcome"] == "unreadable"),
        "unlike embedded": sum(
            any(files[path][fact] != row[fact] for fact in facts) for path, row in expected.items()
        ),
    }


def main(work, count="5000", kills="51"):
    print(json.dumps(trial(Path(work), int(count), int(kills), file_timeout=30), indent=2))


if __name__ == "__main__":
    main(*sys.argv[1:])
