"""The marks on the DICOM objects that drscreen writes, so that it never screens one.

A PACS need not return the manufacturer from a query, but it always returns the UIDs.
"""

import re
from hashlib import sha256
from uuid import UUID

MANUFACTURER = "drscreen"
_MARK = bytes.fromhex("d85c7ee17a05")  # 48 bits, so that no camera's random UID has them by chance


def own_uid(*names: str) -> str:
    """A UUID as a UID (DICOM PS3.5, B.2), and the same one whenever the names are the same."""
    rest = sha256("\0".join(names).encode()).digest()[: 16 - len(_MARK)]
    return f"2.25.{UUID(bytes=_MARK + rest, version=4).int}"


def is_own_uid(uid: str) -> bool:
    """For a series or an instance. A camera may be given a study that drscreen began."""
    match = re.fullmatch(r"2\.25\.([0-9]{1,39})", uid)
    return bool(match and int(match[1]) >> 8 * (16 - len(_MARK)) == int.from_bytes(_MARK))
