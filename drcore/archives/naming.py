"""An archive's rules for saying whose eye a file shows."""

from hashlib import sha256

from drcore.archives.manifest import Manifest
from drcore.archives.pattern import compile_pattern, identity_in_path
from drcore.clinical.identity import Header, Identity, identify
from drcore.errors import JobError
from drcore.settings import Archive


class Naming:
    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self.version = version_of(archive)
        self._pattern = compile_pattern(archive.pattern) if archive.pattern else None
        self._manifest = (
            Manifest(archive.manifest, archive.path, archive.date_order)
            if archive.manifest
            else None
        )

    def identify(self, path: str, header: Header) -> Identity:
        listed = self._manifest.identity_of(path) if self._manifest else Identity()
        patterned = Identity()
        if self._pattern:
            patterned = identity_in_path(self._pattern, path, self.archive.date_order)
        return identify(path, header, listed, patterned, self.archive.issuer)


def version_of(archive: Archive) -> str:
    """Changes when the rules or the manifest do, which is when files need identifying again."""
    edited = None
    if archive.manifest:
        try:
            facts = archive.manifest.stat()
        except OSError as error:
            raise JobError(f"{archive.manifest} cannot be read: {error.strerror}.") from error
        edited = facts.st_size, facts.st_mtime_ns
    rules = archive.pattern, archive.issuer, archive.date_order, edited
    return sha256(repr(rules).encode()).hexdigest()
