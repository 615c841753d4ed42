"""`drscreen run` against an Orthanc on the same cores, beside a folder and beside DCMTK."""

import json
import shutil
import subprocess
import threading
from contextlib import contextmanager, suppress
from datetime import date, timedelta

import numpy as np
import psutil
from PIL import Image
from pydicom.encaps import encapsulate
from pydicom.filereader import read_file_meta_info
from pydicom.uid import JPEGBaseline8Bit

from benchmarks.measure import Row, timed, use_home
from tests.orthanc import Orthanc
from tests.pictures import dataset, eye, saved, uncompressed
from tests.site import COMMAND

PHOTOGRAPHS = 2000
_OF_A_STUDY = 4  # two fields of each eye, and a series for each eye


def pacs(originals, work):
    folder = work / "pacs-folder"
    # getscu offers JPEG and uncompressed together, and Orthanc would send it many times the bytes.
    with Orthanc(work / "orthanc", AcceptedTransferSyntaxes=[JPEGBaseline8Bit]) as orthanc:
        _fill(orthanc, folder, sorted(originals.glob("*.jp*g")))
        _fetch_with_dcmtk(orthanc, work / "fetched", _OF_A_STUDY)  # before it can fill the disk
        local, spent = _run(work, f'path = "{folder}"', PHOTOGRAPHS)
        fetching = _fetch_with_dcmtk(orthanc, work / "fetched", PHOTOGRAPHS)
        rates = [f"{PHOTOGRAPHS / each.seconds:.1f}/s" for each in (local, fetching)]
        for name, settings in _protocols(orthanc).items():
            ours, ours_spent = _run(work, settings, PHOTOGRAPHS)
            yield Row(
                f"`run`, {PHOTOGRAPHS:,} by {name}",
                f"{PHOTOGRAPHS / ours.seconds:.1f}/s, {ours_spent:.0f} CPU s",
                f"folder: {rates[0]}, {spent:.0f} CPU s; getscu: {rates[1]}",
                f"{max(local.seconds, fetching.seconds) / ours.seconds:.0%} of the slower",
                "80%",
            )
            if name == "C-GET":
                yield _unchanged(orthanc)


def _unchanged(orthanc):
    orthanc.call("PUT", "/tools/log-level", data="verbose")
    again = timed([*COMMAND, "run"])
    orthanc.call("PUT", "/tools/log-level", data="default")
    log = (orthanc.folder / "orthanc.log").read_text()
    asked = (
        f"{log.count('Incoming Find request')} C-FINDs, {log.count('Incoming Get request')} C-GETs"
    )
    return Row("`run` again, unchanged", f"{again.seconds:.1f} s", "", asked, "no C-GET")


def pacs_memory(originals, work):
    """Small grey pictures: each is listed, fetched and opened, and then refused by its header."""
    made = uncompressed(np.zeros((16, 16), np.uint8), SamplesPerPixel=1)
    made.PhotometricInterpretation = "MONOCHROME2"
    shutil.rmtree(work / "orthanc-small", ignore_errors=True)
    with Orthanc(work / "orthanc-small") as orthanc:
        costs = []
        for held, count in ((0, 2000), (2000, 20_000)):
            for number in range(held, count):
                orthanc.add(_numbered(made, number))
            costs.append(_run(work, _protocols(orthanc)["C-GET"], count, ["unsupported"])[0])
    few, many = (each.megabytes for each in costs)
    yield Row(
        "`run`, 20,000 instances by C-GET",
        f"{many:.0f} MB",
        f"2,000: {few:.0f} MB",
        f"{many / few:.2f}x the memory",
        "flat",
    )


def _protocols(orthanc):
    dicom = f'dicom = "{orthanc.dicom}"'
    return {
        "C-GET": dicom,
        "DICOMweb": f'dicomweb = "{orthanc.dicomweb}"',
        "C-MOVE": f'{dicom}\nretrieve = "move"\n[receiver]\nport = {orthanc.receiver_port}',
    }


def _run(work, archive, count, outcomes=("graded", "ungradable")):
    use_home(home := work / "home", empty=True)
    home.mkdir()
    (home / "drscreen.toml").write_text(f"[[archives]]\n{archive}\n")
    with _processor_seconds() as spent:
        cost = timed([*COMMAND, "run"])
    files = json.loads(subprocess.check_output([*COMMAND, "status", "--json"]))["files"]
    assert sum(files[each] for each in outcomes) == count, files
    return cost, sum(spent.values())


@contextmanager
def _processor_seconds():
    """By process, Orthanc among them. Other load disturbs these less than it does the clock."""

    def now():
        used = {}
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                used[child.pid] = sum(child.cpu_times()[:2])
        return used

    def watch():
        while not done.wait(0.25):
            spent.update({pid: used - before.get(pid, 0) for pid, used in now().items()})

    before, spent, done = now(), {}, threading.Event()
    (watcher := threading.Thread(target=watch, daemon=True)).start()
    yield spent
    done.set()
    watcher.join()


def _fetch_with_dcmtk(orthanc, folder, count):
    """At its quickest: one request for every study, as stored, with no query first."""
    folder.mkdir(exist_ok=True)
    studies = "\\".join(f"1.2.3.{number}" for number in range(count // _OF_A_STUDY))
    cost = timed(
        [
            *("env", "TCP_NODELAY=1", "/usr/bin/getscu", "-S", "+xy", "+B", "-od", folder),
            *("-aet", "DRSCREEN", "-aec", "ORTHANC", "127.0.0.1", orthanc.port),
            *("-k", "QueryRetrieveLevel=STUDY", "-k", f"StudyInstanceUID={studies}"),
        ]
    )
    syntaxes = [read_file_meta_info(path).TransferSyntaxUID for path in folder.iterdir()]
    shutil.rmtree(folder)
    assert syntaxes == [JPEGBaseline8Bit] * count
    return cost


def _fill(orthanc, folder, sources):
    """Kept for reuse."""
    folder.mkdir(parents=True, exist_ok=True)
    made = dataset(eye())
    for number in range(PHOTOGRAPHS):
        if not (path := folder / f"{number:05}.dcm").exists():
            variant, which = divmod(number, len(sources))
            made.Columns, made.Rows = Image.open(sources[which]).size
            made.PixelData = encapsulate([_varied(sources[which].read_bytes(), variant)])
            orthanc.add(data := _numbered(made, number))
            path.write_bytes(data)


def _varied(jpeg, variant):
    """Another picture of the same size: its two finest quantisation steps are changed."""
    end = jpeg.rindex(b"\xff\xdb\x00") + 5 + 64
    return jpeg[: end - 2] + bytes(step + 1 for step in divmod(variant, 48)) + jpeg[end:]


def _numbered(made, number):
    study, place = divmod(number, _OF_A_STUDY)
    made.PatientID, made.ImageLaterality = f"P{study:06}", "RL"[place // 2]
    made.StudyDate, made.StudyTime = f"{date(2018, 1, 1) + timedelta(study % 2000):%Y%m%d}", "0930"
    made.StudyInstanceUID = f"1.2.3.{study}"
    made.SeriesInstanceUID = f"1.2.3.{study}.{place // 2}"
    made.SOPInstanceUID = f"1.2.4.{number}"
    return saved(made)
