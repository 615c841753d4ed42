"""Counts what an archive holds from headers alone, with no grading and no database."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from drcore.archives.naming import Naming
from drcore.archives.paths import printable
from drcore.imaging.decode import Source
from drcore.imaging.picture import UnusableFile
from drcore.settings import Archive, Settings
from scheduler.intake.walk import Walk, check_root


@dataclass
class Inventory:
    kinds: Counter[str] = field(default_factory=Counter)
    cameras: Counter[str] = field(default_factory=Counter)
    years: Counter[str] = field(default_factory=Counter)
    no_id: int = 0
    no_eye: int = 0
    """A PACS's answers show neither this nor the camera."""
    notes: list[str] = field(default_factory=list)


def take_inventory(
    settings: Settings, archive: Archive, advance: Callable[[int], object]
) -> Inventory:
    check_root(archive.path, settings.home)
    naming = Naming(archive.naming)
    walk = Walk(archive.path, archive.exclude, settings.home)
    inventory = Inventory()
    for done, entry in enumerate(walk):
        advance(done)
        try:
            header = Source(archive.path / entry.path, header_only=True).header
        except UnusableFile as unusable:
            inventory.kinds[f"{unusable.outcome}: {unusable}"] += 1
            continue
        identity = naming.identify(printable(entry.path), header)
        inventory.kinds[header.kind] += 1
        inventory.cameras[header.camera or "unknown"] += 1
        inventory.years[str(identity.taken_on.year) if identity.taken_on else "unknown"] += 1
        inventory.no_id += not identity.patient_id
        inventory.no_eye += not identity.eye
    inventory.notes += [f"Could not read {folder}: {cause}" for folder, cause in walk.unread]
    return inventory
