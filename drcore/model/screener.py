"""The production path: a file in, a finding out. Every command that grades goes through here."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from drcore.clinical.finding import Finding, Lesion, LesionKind, Result, of_file
from drcore.clinical.grades import Outcome
from drcore.clinical.identity import Header
from drcore.errors import JobError
from drcore.imaging import evidence
from drcore.imaging.decode import Source, check_colour
from drcore.imaging.field import Crop, Field, Floats, Pixels, find_field, resize
from drcore.imaging.normalise import normalise
from drcore.imaging.picture import Picture, UnusableFile
from drcore.imaging.raster import Raster
from drcore.model.anatomy import Anatomy, anatomy_of
from drcore.model.architecture import Architecture
from drcore.model.bundle import Bundle
from drcore.model.lesion_evidence import lesion_logits, worth_asking
from drcore.model.outlines import lesions_in
from drcore.model.quality import is_one_retina, outcome_of
from drcore.model.runtime import Runtime, cores, open_runtime
from drcore.model.scores import by_name, has_signs, heat_strength, score

_OVERSAMPLING = 1.1  # decoded pixels for each one that the network takes
_MIRRORS = (np.s_[:, ::-1], np.s_[::-1, :], np.s_[:, :], np.s_[::-1, ::-1])


@dataclass(frozen=True, kw_only=True)
class _Prepared:
    header: Header
    picture: Picture
    field: Field
    seen: Field
    """What the grader is shown: the field, or for the papers' graders the whole frame."""
    crop: Crop
    preview: bytes
    for_grader: Floats
    for_gate: Floats


class Screener:
    def __init__(self, bundle: Bundle, device: str = "cpu") -> None:
        cv2.setNumThreads(0)  # files run side by side, so one file needs no threads of its own
        self.bundle, self.device, card = bundle, device, bundle.card
        self.grader = open_runtime(bundle, "grader", device)
        self.gate = open_runtime(bundle, "gate", device)
        self.outliner = open_runtime(bundle, "outliner", device) if card.outliner else None
        self._side = max(card.grader.size, evidence.PREVIEW_SIDE)
        second = card.second_look.size if card.second_look else 0
        self._decoded = max(round(self._side * _OVERSAMPLING), second)
        # A GPU outruns one decoder, so threads decode ahead of it.
        self._map = ThreadPoolExecutor(cores()).map if device != "cpu" else map

    def screen(self, paths: Sequence[Path]) -> Iterator[Finding]:
        """One finding for each path, in order. Only a fault of the model itself raises."""
        prepared = iter(self._map(self._prepare_file, paths))
        while files := list(islice(prepared, self.grader.batch)):
            findings = self._findings([item for file in files for item in file.values()])
            for file in files:
                yield of_file([replace(next(findings), frame=frame) for frame in file])

    def _findings(self, items: Sequence[_Prepared | Finding]) -> Iterator[Finding]:
        for start in range(0, len(items), self.grader.batch):
            batch = items[start : start + self.grader.batch]
            findings = self._grade([item for item in batch if isinstance(item, _Prepared)])
            for item in batch:
                yield next(findings) if isinstance(item, _Prepared) else item

    def check(self) -> None:
        """Decodes and grades a drawn picture, to tell a broken worker from broken files."""
        disc = cv2.circle(np.zeros((256, 256, 3), np.uint8), (128, 128), 120, (180, 90, 40), -1)
        try:
            picture = Raster(evidence.jpeg(disc), "JPEG").decode(0, 256)
        except Exception as error:
            raise JobError(f"This machine cannot decode even a sound JPEG: {error}") from error
        self.screen_pixels(picture.pixels)

    def screen_pixels(self, pixels: Pixels) -> Finding:
        """For a picture that is already decoded."""
        picture = Picture(pixels=pixels, width=pixels.shape[1], height=len(pixels), digest="")
        field = find_field(pixels)
        prepared = self._inputs(Header(), picture, field, field.crop(pixels, self._side))
        return next(self._grade([prepared]))

    def _prepare_file(self, path: Path) -> dict[int | None, _Prepared | Finding]:
        try:
            source = Source(path)
        except UnusableFile as unusable:
            return {None: unusable.finding(unusable.header)}
        return {frame: self._prepare(source, frame) for frame in source.frames}

    def _prepare(self, source: Source, frame: int | None) -> _Prepared | Finding:
        size = self._side
        try:
            picture = source.decode(self._decoded, frame)
            field = find_field(picture.pixels, (picture.width, picture.height))
            across = min(field.box.cut(picture.pixels).shape[:2])
            if across < size and len(picture.pixels) < picture.height:
                # Wide borders left too few pixels in the field.
                picture = source.decode(min(picture.pixels.shape[:2]) * size // across + 1, frame)
                field = find_field(picture.pixels, field.original)
            crop = field.crop(picture.pixels, size)
            check_colour(crop.pixels)
        except UnusableFile as unusable:
            return unusable.finding(source.header)
        return self._inputs(source.header, picture, field, crop)

    def _inputs(self, header: Header, picture: Picture, field: Field, crop: Crop) -> _Prepared:
        grader, gate = self.bundle.card.grader, self.bundle.card.gate
        seen = field.in_whole_frame() if grader.whole_frame else field
        shown = seen.crop(picture.pixels, self._side) if grader.whole_frame else crop
        graded = seen.crop(picture.pixels, grader.size) if grader.size < self._side else shown
        inside = cv2.resize(crop.inside, (gate.size, gate.size), interpolation=cv2.INTER_NEAREST)
        return _Prepared(
            header=header,
            picture=picture,
            field=field,
            seen=seen,
            crop=graded,
            preview=evidence.preview(shown, seen),
            for_grader=normalise(graded.pixels, graded.inside, grader.normalisation),
            for_gate=normalise(
                resize(crop.pixels, gate.size, gate.size), inside, gate.normalisation
            ),
        )

    def _grade(self, batch: list[_Prepared]) -> Iterator[Finding]:
        gated = self._run(self.gate, [item.for_gate for item in batch])
        graded = self._run(self.grader, [item.for_grader for item in batch])
        for item, by_gate, by_grader in zip(batch, gated, graded, strict=True):
            yield self._finding(item, *by_gate, *by_grader)

    def _finding(
        self, item: _Prepared, gate_logits: Floats, places: Floats, logits: Floats, heatmap: Floats
    ) -> Finding:
        card, said = self.bundle.card, by_name(self.bundle.card.gate, gate_logits)
        maps = dict(zip(card.gate.maps, places, strict=False))
        one_retina = is_one_retina(said, item.field)
        anatomy = anatomy_of(said, maps, item.field)
        outcome, reason = outcome_of(said, item.field, anatomy.degrees, card.thresholds)
        if maps and not one_retina:
            anatomy = Anatomy(macula_seen=False)
        asked = one_retina and worth_asking(card, logits)
        marks = self._lesion_maps(item) if asked else {}
        added = lesion_logits(card, marks, anatomy, item.seen)
        logits = self._looked_again(item, logits, added) if one_retina else logits
        scores = score(card, logits + added, gate_logits)
        lesions: tuple[Lesion, ...] | None = () if self.outliner else None
        if self.outliner and one_retina and has_signs(scores):
            lesions = lesions_in(
                marks or self._lesion_maps(item), card.thresholds.lesions, item.seen
            )
        scores = replace(
            scores,
            disc=anatomy.disc,
            fovea=anatomy.fovea,
            macula_seen=anatomy.macula_seen,
            eye_seen=anatomy.eye if outcome is Outcome.GRADED else None,
            lesions=lesions,
        )
        result = Result(
            digest=item.picture.digest,
            model=self.bundle.version,
            scores=scores,
            preview=item.preview,
            heatmap=evidence.jet_grid(heatmap)
            if card.grader.heatmap == "jet"
            else evidence.heat_grid(heatmap, heat_strength(scores)),
            peak=evidence.peak(heatmap, item.crop, item.seen),
        )
        found = Finding(outcome=outcome, reason=reason, header=item.header, result=result)
        return replace(found, corrected=item.picture.corrected)

    def _looked_again(self, item: _Prepared, logits: Floats, added: Floats) -> Floats:
        card, views = self.bundle.card, [logits]
        if not (look := card.second_look):
            return logits
        larger = None
        for mirror in _MIRRORS[: look.views]:
            referable = by_name(card.grader, np.mean(views, 0) + added)["at_least_2"]
            if not look.between[0] <= referable <= look.between[1]:
                break
            if larger is None:
                larger = _input(item, look.size, card.grader)
            [(again, _)] = self._run(self.grader, [np.ascontiguousarray(larger[mirror])])
            views.append(again)
        return np.asarray(np.mean(views, 0))

    def _lesion_maps(self, item: _Prepared) -> dict[LesionKind, Floats]:
        if not (self.outliner and (outliner := self.bundle.card.outliner)):
            return {}
        [(_, maps)] = self._run(self.outliner, [_input(item, outliner.size, outliner)])
        return dict(zip(map(LesionKind, outliner.maps), maps, strict=True))

    def _run(self, network: Runtime, pictures: list[Floats]) -> list[tuple[Floats, Floats]]:
        try:
            logits, maps = network(pictures)
        except Exception as error:  # each runtime has error classes of its own
            raise JobError(f"The model failed on {self.device}: {error}") from error
        if not np.isfinite(logits).all():
            # A NaN passes no threshold, so it would read as grade 0.
            raise JobError(f"The model failed on {self.device}: its output is not a number")
        return list(zip(logits, maps, strict=True))


def _input(item: _Prepared, size: int, architecture: Architecture) -> Floats:
    crop = item.seen.crop(item.picture.pixels, size)
    return normalise(crop.pixels, crop.inside, architecture.normalisation)
