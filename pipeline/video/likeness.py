"""Whether files with different bytes hold the same footage, as a re-encoded or cut-short copy does."""

from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from pipeline.config import Camera
from pipeline.values.updates import Clip
from pipeline.video.decoding import Tally
from pipeline.video.recording import read_clip
from reid.errors import InputError

COMPARED_SECONDS = 120  # two different spells of a road are seldom alike for so long
THUMBNAIL = 48, 27  # cells: coarse enough to average compression away, and fine enough for a vehicle to fill one
ALIKE_LEVELS = 24  # of grey, in every cell


def group_versions(clips: Sequence[Clip], camera: Camera) -> list[list[Clip]]:
    """The clips in their order, with those that show the same from their first frame on put together."""
    groups: list[tuple[list[NDArray[np.int16]], list[Clip]]] = []
    for clip in clips:
        with closing(_thumbnails(clip, camera)) as thumbnails:
            opening = list(islice(thumbnails, 1))
        for first, versions in groups:
            longest = max(versions, key=lambda version: version.seconds)
            if first and opening and _alike(first[0], opening[0]) and _stay_alike(longest, clip, camera):
                versions.append(clip)
                break
        else:
            groups.append((opening, [clip]))
    return [versions for _, versions in groups]


def _stay_alike(one: Clip, other: Clip, camera: Camera) -> bool:
    with closing(_thumbnails(one, camera)) as these, closing(_thumbnails(other, camera)) as those:
        return all(islice(map(_alike, these, those), COMPARED_SECONDS))


def _alike(one: NDArray[np.int16], other: NDArray[np.int16]) -> bool:
    return bool(np.abs(one - other).max() <= ALIKE_LEVELS)


def _thumbnails(clip: Clip, camera: Camera) -> Generator[NDArray[np.int16]]:
    """One a second, up to the first damage. The run reports that when it comes to it."""
    tally, sparsely = Tally(), camera.model_copy(update={"examine_fps": 1})
    with suppress(InputError), closing(read_clip(clip, sparsely, tally)) as frames:
        for frame in frames:
            if tally.damaged:
                return
            yield frame.picture.reformat(*THUMBNAIL, "gray", interpolation="AREA").to_ndarray().astype(np.int16)
