"""Plans, writes and sends reports to a relay on loopback, beside smtplib sending the same bytes.

python -m benchmarks.mail WORK_FOLDER [COUNT]
"""

import os
import shutil
import smtplib
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.measure import timed
from tests.pictures import SICK, dataset, eye, numbered, saved
from tests.servers import Relay
from tests.site import COMMAND


def main(work, count="1000"):
    archive, home = Path(work, "archive"), Path(work, "home")
    shutil.rmtree(work, ignore_errors=True)
    archive.mkdir(parents=True)
    for number in range(2 * int(count)):
        pixels = numbered(eye(number % 2, SICK, 512), number)
        made = dataset(pixels, f"P{number // 2}", "RL"[number % 2])
        (archive / f"{number:05}.dcm").write_bytes(saved(made))
    env = os.environ | {"DRSCREEN_HOME": str(home), "DRSCREEN_MAIL__FALLBACK_TO": "to@example.org"}
    subprocess.run([*COMMAND, "run", archive], env=env, check=True, capture_output=True)
    with Relay() as relay:
        mail = {"HOST": "127.0.0.1", "PORT": str(relay.port), "SENDER": "from@example.org"}
        env |= {f"DRSCREEN_MAIL__{name}": value for name, value in mail.items()}
        os.environ.update(env)
        ours = timed([*COMMAND, "run", archive]).seconds
        sent = [data for _, data in relay.messages]
        started = time.perf_counter()
        with smtplib.SMTP("127.0.0.1", relay.port, "localhost") as smtp:
            for data in sent:
                smtp.sendmail("from@example.org", ["to@example.org"], data)
        bare = time.perf_counter() - started
    reports = sum(b": screening report" in data for data in sent)
    print(f"{reports} reports and {len(sent) - reports} digest parts in {ours:.1f} s")
    print(f"{ours / bare:.1f}x the time of smtplib alone ({bare:.1f} s)")


if __name__ == "__main__":
    main(*sys.argv[1:])
