"""Real servers on loopback, each in a folder of its own. The benchmarks use these too."""

import email.policy
import glob
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import suppress

import psutil
import psycopg
from aiosmtpd.controller import Controller


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return value


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def program(name):
    """Debian keeps PostgreSQL's server programs off the PATH, and Orthanc off a user's."""
    folders = [os.environ["PATH"], *sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True)]
    folders.append("/usr/sbin")
    return shutil.which(name, path=os.pathsep.join(folders))


class Postgres:
    def __enter__(self):
        self.port, self.folder = free_port(), tempfile.mkdtemp(prefix="drscreen-postgres-")
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "--auth=trust", "--username=drscreen", "--encoding=UTF8", "--no-sync")
        self.control("start")
        return self

    def __exit__(self, *_):
        self.control("stop")
        shutil.rmtree(self.folder)

    def control(self, action):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c fsync=off"
        self._run("pg_ctl", action, "-w", "-m", "immediate", "-o", options, "-l", "server.log")

    def new_database(self):
        name = f"d{uuid.uuid4().hex}"
        self._execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def drop(self, url):
        self._execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def _url(self, name):
        return f"postgresql://drscreen@127.0.0.1:{self.port}/{name}"

    def _execute(self, statement):
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def _run(self, name, *arguments):
        command = [program(name), "-D", self.folder, *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, capture_output=True)


class Redis:
    def __init__(self, command=("redis-server", "--save", "")):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.command = [*command, "--bind", "127.0.0.1", "--port", str(self.port)]

    def __enter__(self):
        self.process = subprocess.Popen(self.command, stdout=subprocess.DEVNULL)
        wait_for(lambda: listening(self.port))
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def wipe(self):
        self.__exit__()
        self.__enter__()


class Relay:
    """An SMTP server. `on_rcpt` and `on_data` may return a reply to give instead of 250."""

    def __init__(self, **options):
        self.port, self.messages = free_port(), []
        self.on_rcpt = self.on_data = lambda *_: None
        self.controller = Controller(self, hostname="127.0.0.1", port=self.port, **options)

    def __enter__(self):
        self.controller.start()
        return self

    def __exit__(self, *_):
        self.controller.stop()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if not (reply := self.on_rcpt(address)):
            envelope.rcpt_tos.append(address)
        return reply or "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if not (reply := self.on_data(server)):
            self.messages.append((envelope.rcpt_tos, envelope.content))
        return reply or "250 queued"

    def take(self):
        """Each message since the last call, parsed."""
        taken, self.messages = self.messages, []
        parsed = [email.message_from_bytes(data, policy=email.policy.default) for _, data in taken]
        assert [[each["To"]] for each in parsed] == [recipients for recipients, _ in taken]
        return parsed


class Service:
    """A long-running command in a process group of its own, with its output in a file."""

    def __init__(self, command, log, env=None):
        self.command, self.log, self.env = [*map(str, command)], log, env

    def __enter__(self):
        with open(self.log, "a") as log:
            self.process = psutil.Popen(
                self.command, env=self.env, stdout=log, stderr=log, start_new_session=True
            )
        return self

    def __exit__(self, *_):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def restart(self):
        self.__exit__()
        self.__enter__()
