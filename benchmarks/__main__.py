"""Times each interface beside its peer, and prints the table for docs/performance.md.

python -m benchmarks FOLDER_OF_FULL_SIZE_JPEGS WORK_FOLDER [GROUP...]

The work folder takes 13 GB and 2.5 million files. fastdrs is timed too, if it is installed.
"""

import sys
from pathlib import Path

from benchmarks.ceiling import ceiling
from benchmarks.pacs import pacs, pacs_memory
from benchmarks.scale import full_database, sweeps
from benchmarks.startup import startup
from benchmarks.throughput import compressed, lossless

GROUPS = {
    each.__name__: each
    for each in (compressed, lossless, startup, sweeps, full_database, ceiling, pacs, pacs_memory)
}


def main(originals, work, *chosen):
    print("| Path | drscreen | Peer | Result | Target |\n|---|---|---|---|---|")
    for name in chosen or GROUPS:
        for row in GROUPS[name](Path(originals), Path(work).resolve()):
            print("|", " | ".join(row), "|", flush=True)


if len(sys.argv) < 3 or not GROUPS.keys() >= set(sys.argv[3:]):
    sys.exit(f"{__doc__}The groups are {', '.join(GROUPS)}.")
main(*sys.argv[1:])
