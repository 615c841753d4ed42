"""An archive's rules for saying whose eye a file shows."""

from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from drcore.archives.dates import Order
from drcore.archives.manifest import Manifest
from drcore.archives.pattern import compile_pattern, identity_in_path
from drcore.clinical.identity import Header, Identity, identify
from drcore.errors import JobError


@dataclass(frozen=True, kw_only=True)
class NamingRules:
    root: Path
    pattern: str = ""
    manifest: Path | None = None
    issuer: str = ""
    date_order: Order | None = None

    def version(self) -> str:
        """Changes when the rules or the manifest do, which is when files need identifying again."""
        edited = None
        if self.manifest:
            try:
                facts = self.manifest.stat()
            except OSError as error:
                raise JobError(f"{self.manifest} cannot be read: {error.strerror}.") from error
            edited = facts.st_size, facts.st_mtime_ns
        rules = self.pattern, self.issuer, self.date_order, edited
        return sha256(repr(rules).encode()).hexdigest()


class Naming:
    """The rules, with their manifest read."""

    def __init__(self, rules: NamingRules) -> None:
        self.rules = rules
        self.version = rules.version()
        self._pattern = compile_pattern(rules.pattern) if rules.pattern else None
        self._manifest = rules.manifest and Manifest(rules.manifest, rules.root, rules.date_order)

    def identify(self, path: str, header: Header) -> Identity:
        listed = self._manifest.identity_of(path) if self._manifest else Identity()
        patterned = Identity()
        if self._pattern:
            patterned = identity_in_path(self._pattern, path, self.rules.date_order)
        return identify(path, header, listed, patterned, self.rules.issuer)
