"""Celery over real Redis and PostgreSQL."""

import base64
import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml
from redis import Redis as Client

from benchmarks import faults
from drcore.errors import JobError
from drcore.store import queue
from tests.conftest import require
from tests.orthanc import Orthanc, photograph, pull
from tests.servers import Redis, Service, free_port, wait_for
from worker.broker import Broker

ROOT = Path(__file__).parents[2]


def test_nothing_is_lost_or_doubled_when_every_part_is_killed(site):
    require("redis-server"), require("initdb")
    found = faults.trial(site.folder, count=240, kills=6, file_timeout=4)
    assert min(found.pop("faults").values()) >= 1
    assert found == {
        "lost": 0,
        "doubled": 0,
        "set aside": list(faults.POISONS),
        "unlike embedded": 0,
    }


def test_a_wake_up_carries_nothing_and_a_dead_broker_is_named(site, redis):
    site.visit("ZX81")
    site.sweep()
    Broker(site.settings, site.database).wake()
    message = Client.from_url(redis.url).lpop("drscreen")
    assert json.loads(base64.b64decode(json.loads(message)["body"]))[:2] == [[], {}]
    assert b"ZX81" not in message
    redis.process.kill(), redis.process.wait()
    with pytest.raises(JobError, match="broker cannot be reached"):
        Broker(site.settings, site.database).wake()


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["parent", "whole group"])
def test_plain_celery_works_and_sigterm_finishes_the_batch(site, redis, monkeypatch, send):
    monkeypatch.setenv("DRSCREEN_WORKERS", "1")
    faults.build_archive(site.archive, 400)
    site.sweep()
    Broker(site.settings, site.database).wake()
    with Service(
        [sys.executable, "-m", "celery", "-A", "worker", "worker"], site.folder / "log"
    ) as worker:
        wait_for(lambda: "graded" in site.outcomes().values())
        send(worker.process.pid, signal.SIGTERM)
        assert worker.process.wait(50) == 0
    with site.database.read() as connection:
        assert (queue.busy_workers(connection), queue.backlog(connection) > 0) == ([], True)
    assert "Screening on" in worker.log.read_text()


def compose_config(site, profile="gpu", **variables):
    require("docker-compose")
    command = ["docker-compose", "--env-file", ".env.example", "--profile", profile, "config"]
    env = {"PATH": os.environ["PATH"], "ARCHIVE": str(site.archive)} | variables
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)


def test_compose_has_no_default_passwords(site):
    assert "PASSWORD" in compose_config(site).stderr


def test_demo_profile_adds_an_orthanc_that_the_demo_settings_can_sweep(site):
    config = compose_config(site, "demo", POSTGRES_PASSWORD="p0st", REDIS_PASSWORD="r3dis")
    ports = yaml.safe_load(config.stdout)["services"]["orthanc"]["ports"]
    assert ["127.0.0.1" in str(each) for each in ports] == [True, True]
    demo = json.loads((ROOT / "deploy/orthanc.json").read_text())
    title, *_ = demo["DicomModalities"]["drscreen"]
    known = {"drscreen": [title, "127.0.0.1", free_port()]}
    with Orthanc(site.folder / "pacs", DicomAet=demo["DicomAet"], DicomModalities=known) as pacs:
        settings = (ROOT / "deploy/demo.toml").read_text()
        site.configure(settings.replace(f"orthanc:{demo['DicomPort']}", f"127.0.0.1:{pacs.port}"))
        pacs.add(photograph(1))
        assert pull(site) == []
    assert list(site.outcomes().values()) == ["graded"]


def test_composes_own_commands_and_variables_screen_an_archive(site, postgres, monkeypatch):
    require("redis-server")
    config = compose_config(site, POSTGRES_PASSWORD="p0st", REDIS_PASSWORD="r3dis")
    services = yaml.safe_load(config.stdout)["services"]
    if orthanc := services.pop("orthanc", None):  # some versions of compose list every profile
        assert orthanc["profiles"] == ["demo"]
    assert [name for name, each in services.items() if "ports" in each] == ["pages"]
    assert [name for name, each in services.items() if "healthcheck" not in each] == ["migrate"]
    assert any(
        "/archive" in str(each) and ("read_only" in each or str(each).endswith(":ro"))
        for each in services["worker"]["volumes"]
    )
    assert services["gpu-worker"]["command"] == services["worker"]["command"]
    site.visit("P1")
    with ExitStack() as stack:
        redis = stack.enter_context(Redis(services["redis"]["command"]))
        # What the containers' network and mounts would provide.
        here = {
            "postgres:5432/drscreen": postgres.new_database().partition("@")[2],
            "redis:6379": f"127.0.0.1:{redis.port}",
            "0.0.0.0": "127.0.0.1",
            "8000": str(free_port()),
            '"/archive"': f'"{site.archive}"',
        }

        def local(text):
            there = next((each for each in here if each in text), None)
            return text.replace(there, here[there]) if there else text

        site.configure(local((ROOT / "deploy/drscreen.toml").read_text()))
        monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
        for name, value in services["watcher"]["environment"].items():
            if name != "TZ":
                monkeypatch.setenv(name, local(value))
        subprocess.run(services["migrate"]["command"], check=True)
        for name in ("watcher", "worker", "pages"):
            assert services[name]["environment"] == services["watcher"]["environment"]
            check = [*map(local, services[name]["healthcheck"]["test"][1:])]
            assert subprocess.run(check, capture_output=True).returncode == 1
            stack.enter_context(Service(map(local, services[name]["command"]), site.folder / name))
            wait_for(lambda check=check: subprocess.run(check, capture_output=True).returncode == 0)
        wait_for(lambda: site.urgencies() == {"P1": "routine"})
        assert "FAIL" not in site.command("doctor").stdout
        redis.process.kill(), redis.process.wait()
        said = site.command("doctor", status=1).stdout
        assert "FAIL broker" in said
        assert "r3dis" not in said
