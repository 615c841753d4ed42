"""Times, in Chromium, how soon a grader sees the next visit and then its full-size photographs.

python -m benchmarks.viewer FOLDER_OF_FULL_SIZE_JPEGS WORK_FOLDER
"""

import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.inputs import archive_of
from benchmarks.measure import use_home
from benchmarks.pages import PASSWORD
from tests.servers import Service, free_port, listening, wait_for
from tests.site import COMMAND

VISITS = 15
GRADING_SECONDS = 2  # far less than a grader takes, and the time that loading ahead has
_DRAWN = """async () => {
    const shown = [...document.images].filter((each) => each.src && each.checkVisibility());
    await Promise.all(shown.map((each) => each.decode()));
    await new Promise(requestAnimationFrame);
}"""


def milliseconds_to_show(tab, key):
    time.sleep(GRADING_SECONDS)
    started = time.perf_counter()
    if key == "n":
        with tab.expect_event("load"):
            tab.keyboard.press(key)
    else:
        tab.keyboard.press(key)
    tab.evaluate(_DRAWN)
    return 1000 * (time.perf_counter() - started)


def main(originals, work):
    archive = archive_of("JPEG DICOM", 2 * VISITS, Path(originals), work := Path(work))
    use_home(home := work / "viewer-home", empty=True)
    for arguments in (["run", archive], ["user", "add", "g"]):
        command = [*COMMAND, *arguments]
        subprocess.run(command, input=PASSWORD.encode(), check=True, capture_output=True)
    port, times = free_port(), {"The next visit": [], "Its two originals, in the viewer": []}
    with Service([*COMMAND, "serve", "--port", port], home / "log"), sync_playwright() as driver:
        wait_for(lambda: listening(port))
        tab = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.goto(f"http://127.0.0.1:{port}/")
        tab.get_by_label("Name").fill("g")
        tab.get_by_label("Password").fill(PASSWORD)
        tab.get_by_role("button", name="Log in").click()
        with tab.expect_event("load", lambda page: "/visits/" in page.url):
            tab.locator("a[href*='/visits/']").first.click()
        for _ in range(VISITS - 1):
            for key, taken in zip("nz", times.values(), strict=True):
                taken.append(milliseconds_to_show(tab, key))
            tab.keyboard.press("Escape")
    for name, taken in times.items():
        print(f"{name}: median {statistics.median(taken):.0f} ms, at most {max(taken):.0f} ms")


if __name__ == "__main__":
    main(*sys.argv[1:])
