"""Whether files with different bytes hold the same footage, as a re-encoded or cut-short copy does."""

from collections import defaultdict, deque
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from pipeline.config import Camera
from pipeline.config.sources import natural_order, numbered_alike
from pipeline.values.updates import Clip
from pipeline.video.decoding import Tally
from pipeline.video.recording import read_clip
from reid.errors import InputError

COMPARED_SECONDS = 120  # two different spells of a road are seldom alike for so long
THUMBNAIL = 48, 27  # cells: coarse enough to average compression away, and fine enough for a vehicle to fill one
ALIKE_LEVELS = 24  # of grey, in every cell
COMPARED_CLIPS = 4  # of those just before it, and of those with the same numbers: where a copy's original is listed


@dataclass(eq=False)
class _Group:
    first_frame: NDArray[np.int16]
    versions: list[Clip]


def group_versions(clips: Sequence[Clip], camera: Camera) -> list[list[Clip]]:
    """The clips in their order, with those that show the same from their first frame on put together."""
    groups: list[list[Clip]] = []
    recent: deque[_Group] = deque(maxlen=COMPARED_CLIPS)
    by_numbers: dict[tuple[int | str, ...], deque[_Group]] = defaultdict(lambda: deque(maxlen=COMPARED_CLIPS))
    for clip in clips:
        with closing(_thumbnails(clip, camera)) as thumbnails:
            first_frame = next(thumbnails, None)
        if first_frame is None:
            groups.append([clip])
            continue
        namesakes = by_numbers[tuple(natural_order(clip.files[0].stem)[1::2])]
        for group in dict.fromkeys([*namesakes, *reversed(recent)]):
            longest = max(group.versions, key=lambda version: version.seconds - version.missing)
            if _alike(group.first_frame, first_frame) and _is_version(clip, longest, camera):
                group.versions.append(clip)
                break
        else:
            group = _Group(first_frame, [clip])
            groups.append(group.versions)
            recent.append(group)
            namesakes.append(group)
    return groups


def _is_version(one: Clip, other: Clip, camera: Camera) -> bool:
    """Any two spells of an empty road are alike, so then only the names can tell a copy from the next part."""
    first, has_traffic = None, False
    with closing(_thumbnails(one, camera)) as these, closing(_thumbnails(other, camera)) as those:
        for this, that in islice(zip(these, those, strict=False), COMPARED_SECONDS):
            if not _alike(this, that):
                return False
            first = this if first is None else first
            has_traffic = has_traffic or not _alike(first, this)
    path, other_path = one.files[0], other.files[0]
    are_parts = path.name != other_path.name and numbered_alike(path, other_path) and one.size == other.size
    return has_traffic or not are_parts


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
