"""The spool holds a copy of each file from a PACS, from its fetching until it is screened."""

import re
from hashlib import blake2b


def copy_name(file_id: int, instance: str, version: int) -> str:
    """No UID, since some cameras build a patient's ID into theirs."""
    mark = blake2b(f"{instance} {version}".encode(), digest_size=8).hexdigest()
    return f"{file_id}-{mark}.dcm"


def file_id_of(name: str) -> int | None:
    """Also of a copy that is half written. None for what is not a copy."""
    match = re.match(r"(\d{1,18})-[0-9a-f]{16}\.dcm", name)
    return int(match[1]) if match else None
