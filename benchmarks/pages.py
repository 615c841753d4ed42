"""Times each page of `drscreen serve` over HTTP, on a small database and on a large one.

python -m benchmarks.pages WORK_FOLDER [PHOTOGRAPHS]

The large one repeats a real visit's rows, with two photographs a visit and previews left empty.
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from benchmarks.large import grow
from drcore.reports.files import write_index
from drcore.settings import load_settings
from drcore.store.database import Database
from tests.pictures import SICK, dicom
from tests.servers import Postgres, Service, free_port, listening, wait_for
from tests.site import COMMAND

PASSWORD = "benchmark password"
CLINICS = "".join(f'[[clinics]]\nname = "c{n}"\nfolders = "c{n}"\n' for n in range(10))


class Visitor:
    def __init__(self, port, name):
        self.base = f"http://127.0.0.1:{port}"
        self.opener = build_opener(HTTPCookieProcessor(CookieJar()), ProxyHandler({}))
        self.get("/login")
        self.get("/login", name=name, password=PASSWORD)

    def get(self, path, **form):
        data = urlencode(form | {"csrf_token": self.token}).encode() if form else None
        page = self.opener.open(self.base + path, data).read().decode(errors="replace")
        if token := re.search(r'csrf_token" value="(.*?)"', page):
            self.token = token[1]
        return page

    def time(self, path, **form):
        times = []
        for _ in range(5):
            started = time.perf_counter()
            self.get(path, **form)
            times.append(1000 * (time.perf_counter() - started))
        return statistics.median(times)


def time_pages(grader, clinic, visit):
    picture = re.search(r'src="(\S+/heatmap)"', grader.get(visit))[1]
    lists = ("review", "overdue", "unsigned", "look-back")
    paths = ["/", *(f"/?list={name}" for name in lists), "/?page=200", "/?clinic=c3&state=booked"]
    paths += ["/?urgency=routine&list=look-back&state=seen", visit, f"{visit}?list=review"]
    paths += [f"{visit}/report", picture, "/programme"]
    times = {re.sub(r"visits/\w+", "visits/X", path): grader.time(path) for path in paths}
    for words in ("P4000", "surname77,", "nobody"):
        times[f"search {words}"] = grader.time("/search", search=words)
    return times | {"/ as a clinic": clinic.time("/")}


def measure(work, photographs):
    shutil.rmtree(work, ignore_errors=True)
    for folder in ("archive/c0", "home"):
        (work / folder).mkdir(parents=True)
    os.environ["DRSCREEN_HOME"] = str(work / "home")
    (work / "home/drscreen.toml").write_text(CLINICS)
    for number, side in enumerate("RL"):
        (work / f"archive/c0/{side}.dcm").write_bytes(dicom(number, SICK, side=side))
    for arguments in (
        ["run", work / "archive"],
        ["user", "add", "g"],
        ["user", "add", "c", "--clinic", "c0"],
    ):
        subprocess.run(
            [*COMMAND, *arguments], input=PASSWORD.encode(), check=True, capture_output=True
        )
    port, database = free_port(), Database(load_settings())
    with Service([*COMMAND, "serve", "--port", port], work / "serve.log"):
        wait_for(lambda: listening(port))
        grader, clinic = Visitor(port, "g"), Visitor(port, "c")
        visit = re.search(r"/visits/\w+", grader.get("/"))[0]
        form = {
            f"{eye}-{name}": value
            for eye in ("right", "left")
            for name, value in (("grade", 4), ("quality", "gradable"))
        }
        grader.get(f"{visit}/sign", version=1, reason="benchmark", **form)
        small = time_pages(grader, clinic, visit)
        grow(database, photographs)
        large = time_pages(grader, clinic, visit)
    for name, took in large.items():
        print(f"{name:<48}{took:6.0f} ms  {took / small[name]:5.1f}x one visit's")
    write_index(database, work / "home", [])
    print(f"index.html: {(work / 'home/reports/index.html').stat().st_size / 1000:.0f} KB")
    started = time.perf_counter()
    subprocess.run([*COMMAND, "status"], check=True, capture_output=True)
    print(f"status: {time.perf_counter() - started:.2f} s")


def main(work, photographs="500000"):
    print("SQLite")
    measure(Path(work), int(photographs))
    with Postgres() as postgres:
        print("PostgreSQL")
        os.environ["DRSCREEN_DATABASE_URL"] = postgres.new_database()
        measure(Path(work), int(photographs))


if __name__ == "__main__":
    main(*sys.argv[1:])
