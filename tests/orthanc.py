"""A real PACS for tests and benchmarks.

Orthanc cannot bind to loopback alone, so it refuses every other host instead.
"""

import json
import os
import subprocess
from io import BytesIO

import requests
from pydicom import dcmread

from drcore.settings.archives import PacsArchive
from scheduler.intake.pulling import Pulling
from scheduler.intake.tidying import tidy
from tests.pictures import dicom
from tests.servers import free_port, listening, program, wait_for

PLUGIN = "/usr/share/orthanc/plugins/libOrthancDicomWeb.so"


class Orthanc:
    """`settings` are Orthanc's own. It knows the title DRSCREEN, at `receiver_port`."""

    def __init__(self, folder, **settings):
        self.folder, self.port, self.http_port = folder, free_port(), free_port()
        self.receiver_port = free_port()
        self.dicom = f"ORTHANC@127.0.0.1:{self.port}"
        self.url = f"http://127.0.0.1:{self.http_port}"
        self.dicomweb = f"{self.url}/dicom-web"
        self.http = requests.Session()
        self.http.trust_env = False
        self.settings = {
            "StorageDirectory": str(folder / "storage"),
            "Plugins": [PLUGIN],
            "DicomWeb": {"Enable": True},
            "HttpPort": self.http_port,
            "DicomPort": self.port,
            "RemoteAccessAllowed": False,
            "AuthenticationEnabled": False,
            "DicomAlwaysAllowEcho": False,
            "DicomAlwaysAllowStore": False,
            "DicomCheckCalledAet": True,
            "DicomCheckModalityHost": True,
            "DicomModalities": {"drscreen": ["DRSCREEN", "127.0.0.1", self.receiver_port]},
            "OverwriteInstances": True,
            "SyncStorageArea": False,
            "SaveJobs": False,
        } | settings

    def __enter__(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "orthanc.json").write_text(json.dumps(self.settings))
        with open(self.folder / "orthanc.log", "a") as log:
            self.process = subprocess.Popen(
                [program("Orthanc"), self.folder / "orthanc.json"],
                stdout=log,
                stderr=log,
                env=os.environ | {"TCP_NODELAY": "1"},  # or DCMTK waits 40 ms at each message
            )
        wait_for(lambda: self.process.poll() is not None or listening(self.http_port))
        assert self.process.poll() is None, (self.folder / "orthanc.log").read_text()
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def restart(self, **settings):
        self.__exit__()
        self.settings |= settings
        self.__enter__()

    def reset(self):
        if self.process.poll() is not None:
            self.__enter__()
        for patient in self.call("GET", "/patients").json():
            self.call("DELETE", f"/patients/{patient}")

    def call(self, method, path, **options):
        response = self.http.request(method, self.url + path, timeout=60, **options)
        response.raise_for_status()
        return response

    def add(self, data):
        """Takes a DICOM file's bytes, and returns Orthanc's id for the instance."""
        return self.call("POST", "/instances", data=data).json()["ID"]

    def datasets(self):
        ids = self.call("GET", "/instances").json()
        return [dcmread(BytesIO(self.call("GET", f"/instances/{n}/file").content)) for n in ids]


def photograph(number, patient="P1", study=1, series=1, lesions=0, **elements):
    """A distinct picture for each number, whose instance UID ends in that number."""
    uids = {
        "StudyInstanceUID": f"1.2.3.{study}",
        "SeriesInstanceUID": f"1.2.3.{study}.{series}",
        "SOPInstanceUID": f"1.2.4.{number}",
    }
    return dicom(0, lesions, patient, mark=number, **uids | elements)


def use(site, orthanc, protocol="get", more=""):
    """Makes it the site's archive. `more` goes into the archive's settings."""
    address = f'dicom = "{orthanc.dicom}"'
    address = {
        "get": address,
        "move": f'{address}\nretrieve = "move"',
        "web": f'dicomweb = "{orthanc.dicomweb}"',
    }[protocol]
    receiver = f"[receiver]\nport = {orthanc.receiver_port}\n" * (protocol == "move")
    site.configure(f'{receiver}[[archives]]\nname = "pacs"\n{address}\n{more}\n')


def pull(site):
    """What `run` does with a PACS, in this process. Returns the faults."""
    opened = site.opened()
    archives = [each for each in opened.settings.archives if isinstance(each, PacsArchive)]
    worker = site.worker()
    with Pulling(opened, archives) as pulling:
        wait_for(lambda: (pulling.busy, worker.drain(lambda: False))[0] is False)
    site.collect()
    tidy(opened)
    return pulling.faults
