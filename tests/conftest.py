import os
import shutil

import pytest
from hypothesis import settings

from drcore.model.bundle import open_bundle
from drcore.model.screener import Screener
from tests.orthanc import Orthanc
from tests.servers import Postgres, Redis, Relay, program
from tests.site import Site

os.environ.setdefault("OMP_NUM_THREADS", "1")  # tiny networks gain nothing from threads
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def require(name):
    """A laptop may lack the servers and the browser. CI must not."""
    if not program(name):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


@pytest.fixture(scope="session")
def screener():
    return Screener(open_bundle())


@pytest.fixture
def screen(screener, tmp_path):
    def screen(data, name="picture"):
        (tmp_path / name).write_bytes(data)
        return next(screener.screen([tmp_path / name]))

    return screen


@pytest.fixture(scope="session")
def postgres():
    require("initdb")
    with Postgres() as server:
        yield server


@pytest.fixture
def site(tmp_path, screener, monkeypatch):
    for name in [name for name in os.environ if name.startswith("DRSCREEN_")]:
        monkeypatch.delenv(name)
    made = Site(tmp_path, screener)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DRSCREEN_HOME", str(made.home))
    monkeypatch.setenv("DRSCREEN_COPY_WAIT", "0")
    yield made
    made.close()


@pytest.fixture(params=["sqlite", "postgresql"])
def any_site(request, site, monkeypatch):
    if request.param == "postgresql":
        postgres = request.getfixturevalue("postgres")
        monkeypatch.setenv("DRSCREEN_DATABASE_URL", url := postgres.new_database())
        request.addfinalizer(lambda: postgres.drop(url))  # noqa: PT021 - only one branch needs it
    return site


@pytest.fixture(scope="session")
def browser():
    require("chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def relay(site, monkeypatch):
    with Relay() as server:
        site.mail_to(server, monkeypatch)
        yield server


@pytest.fixture
def redis(site, monkeypatch):
    require("redis-server")
    with Redis() as server:
        monkeypatch.setenv("DRSCREEN_BROKER_URL", server.url)
        yield server


@pytest.fixture(scope="session")
def _orthanc(tmp_path_factory):
    require("Orthanc")
    with Orthanc(tmp_path_factory.mktemp("orthanc")) as server:
        yield server


@pytest.fixture
def orthanc(_orthanc):
    """One server for all tests, emptied for each. For other settings, start an `Orthanc`."""
    _orthanc.reset()
    return _orthanc
