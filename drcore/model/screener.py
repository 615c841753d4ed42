"""The production path: a file in, a finding out. Every command that grades goes through here."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from drcore.clinical.finding import Finding, Result, of_file
from drcore.clinical.identity import Header
from drcore.errors import JobError
from drcore.imaging import evidence
from drcore.imaging.decode import Source, check_colour
from drcore.imaging.field import Crop, Floats, Pixels, crop_to_field, resize
from drcore.imaging.normalise import normalise
from drcore.imaging.picture import Picture, UnusableFile
from drcore.imaging.raster import Raster
from drcore.model.bundle import Bundle
from drcore.model.runtime import cores, open_runtime
from drcore.model.scores import heat_strength, outcome_of, score

_OVERSAMPLING = 1.1  # decoded pixels for each one that the network takes


@dataclass(frozen=True, kw_only=True)
class _Prepared:
    header: Header
    digest: str
    size: tuple[int, int]
    crop: Crop
    preview: bytes
    for_grader: Floats
    for_gate: Floats


class Screener:
    def __init__(self, bundle: Bundle, device: str = "cpu") -> None:
        cv2.setNumThreads(0)  # files run side by side, so one file needs no threads of its own
        self.bundle, self.device = bundle, device
        self.grader = open_runtime(bundle, "grader", device)
        self._side = max(bundle.card.grader.size, evidence.PREVIEW_SIDE)
        self.gate = open_runtime(bundle, "gate", device)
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
        return next(
            self._grade([self._inputs(Header(), picture, crop_to_field(pixels, self._side))])
        )

    def _prepare_file(self, path: Path) -> dict[int | None, _Prepared | Finding]:
        try:
            source = Source(path)
        except UnusableFile as unusable:
            return {None: unusable.finding(unusable.header)}
        return {frame: self._prepare(source, frame) for frame in source.frames}

    def _prepare(self, source: Source, frame: int | None) -> _Prepared | Finding:
        size = self._side
        try:
            picture = source.decode(round(size * _OVERSAMPLING), frame)
            crop = crop_to_field(picture.pixels, size)
            field = min(crop.box.cut(picture.pixels).shape[:2])
            if field < size and len(picture.pixels) < picture.height:
                # Wide borders left too few pixels in the field.
                picture = source.decode(min(picture.pixels.shape[:2]) * size // field + 1, frame)
                crop = crop_to_field(picture.pixels, size)
            check_colour(crop.pixels)
        except UnusableFile as unusable:
            return unusable.finding(source.header)
        return self._inputs(source.header, picture, crop)

    def _inputs(self, header: Header, picture: Picture, field: Crop) -> _Prepared:
        grader, gate = self.bundle.card.grader, self.bundle.card.gate
        shown = seen = field
        if grader.whole_frame:
            shown = seen = crop_to_field(picture.pixels, self._side, whole_frame=True)
        if grader.size < self._side:
            seen = crop_to_field(picture.pixels, grader.size, whole_frame=grader.whole_frame)
        inside = cv2.resize(field.inside, (gate.size, gate.size), interpolation=cv2.INTER_NEAREST)
        return _Prepared(
            header=header,
            digest=picture.digest,
            size=(picture.width, picture.height),
            crop=seen,
            preview=evidence.preview(shown, picture.width, picture.height),
            for_grader=normalise(seen.pixels, seen.inside, grader.normalisation),
            for_gate=normalise(
                resize(field.pixels, gate.size, gate.size), inside, gate.normalisation
            ),
        )

    def _grade(self, batch: list[_Prepared]) -> Iterator[Finding]:
        card = self.bundle.card
        try:
            gate_logits, _ = self.gate([item.for_gate for item in batch])
            logits, heatmaps = self.grader([item.for_grader for item in batch])
            scored = [score(card, *pair) for pair in zip(logits, gate_logits, strict=True)]
        except Exception as error:  # each runtime has error classes of its own
            raise JobError(f"The model failed on {self.device}: {error}") from error
        for item, scores, heatmap in zip(batch, scored, heatmaps, strict=True):
            outcome, reason = outcome_of(scores, card.thresholds)
            result = Result(
                digest=item.digest,
                model=self.bundle.version,
                scores=scores,
                preview=item.preview,
                heatmap=evidence.jet_grid(heatmap)
                if card.grader.heatmap == "jet"
                else evidence.heat_grid(heatmap, heat_strength(scores)),
                peak=evidence.peak(heatmap, item.crop, *item.size),
            )
            yield Finding(outcome=outcome, reason=reason, header=item.header, result=result)
