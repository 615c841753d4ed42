"""Adds what the outliner found to the grader's logits."""

import math
from collections.abc import Mapping

import numpy as np

from drcore.clinical.finding import LesionKind
from drcore.imaging.field import Field, Floats
from drcore.model.anatomy import Anatomy
from drcore.model.bundle import Card
from drcore.model.scores import by_name

_DISC_WIDTH = 0.38  # of the distance from the fovea to the disc
_SHOWS_SMALL_LESIONS = 448  # pixels across the field
_USUAL_DISTANCE = 0.35  # the same, as a share of the field's width


def worth_asking(card: Card, logits: Floats) -> bool:
    if not card.lesion_evidence:
        return False
    said = by_name(card.grader, logits)
    doubt = max(said["at_least_2"], said.get("oedema", 0))
    return doubt >= card.lesion_evidence.asked_from or said["at_least_1"] >= 0.5


def lesion_logits(
    card: Card, maps: Mapping[LesionKind, Floats], anatomy: Anatomy, field: Field
) -> Floats:
    """What to add to each of the grader's. With no maps, every kind counts as absent."""
    if not (evidence := card.lesion_evidence):
        return np.zeros(len(card.grader.logits), np.float32)
    absent, certain = evidence.span
    if maps and max(field.size) < _SHOWS_SMALL_LESIONS:
        absent = (absent + certain) / 2  # that none was found then says nothing either way

    def surest(kind: LesionKind) -> float:
        cells = maps.get(kind, np.empty(0))
        if kind is LesionKind.HARD_EXUDATE and cells.size:
            cells = cells[_near_the_fovea(len(cells), anatomy, field)]
        return min(certain, float(cells.max(initial=absent)))

    added = {
        "at_least_2": evidence.haemorrhage * surest(LesionKind.HAEMORRHAGE)
        + evidence.microaneurysm * surest(LesionKind.MICROANEURYSM),
        "oedema": evidence.hard_exudate * surest(LesionKind.HARD_EXUDATE),
    }
    return np.array([added.get(name, 0) for name in card.grader.logits], np.float32)


def _near_the_fovea(side: int, anatomy: Anatomy, field: Field) -> Floats:
    if not anatomy.fovea:
        return np.zeros((side, side), bool)
    ruler = _USUAL_DISTANCE * max(field.size)
    if anatomy.disc:
        ruler = math.dist(anatomy.disc, anatomy.fovea)
    centres = (np.arange(side) + 0.5) / side
    x, y = (
        start + centres * length - at
        for start, length, at in zip(
            field.in_original(0, 0), field.size, anatomy.fovea, strict=True
        )
    )
    return np.asarray(x**2 + y[:, None] ** 2 <= (_DISC_WIDTH * ruler) ** 2)
