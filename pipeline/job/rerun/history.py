"""A camera's stored clips, sorted by what has become of them."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pipeline.values.updates import Clip, Coverage
from pipeline.video.clips import SEAMLESS_SECONDS

ROUNDING_SECONDS = 1e-3  # to which stored times agree with computed ones


class History:
    """Each stored clip is at hand as it was, is an earlier version of a file that has since grown, or is gone."""

    def __init__(self, stored: Sequence[Coverage], clips: Sequence[Clip]) -> None:
        self.stored = [coverage for coverage in stored if coverage.clip.origin != "clock"]
        """In order of time."""
        by_key, at_hand = {coverage.clip.key: coverage for coverage in self.stored}, {clip.key for clip in clips}
        absent = defaultdict(list)
        for coverage in self.stored:
            if coverage.clip.key not in at_hand:
                absent[coverage.clip.name].append(coverage)
        self._versions = {}
        for clip in clips:
            same = by_key.get(clip.key)
            earlier = [each for each in absent.get(clip.name, ()) if _has_grown(each, clip, same)]
            self._versions[clip.key] = [*earlier, same] if same else earlier
        taken = {coverage.clip.key for versions in self._versions.values() for coverage in versions}
        self.gone = [coverage for coverage in self.stored if coverage.clip.key not in taken]
        openings = {clip.name: clip.opening for clip in clips}
        deleted = [each.clip.key not in taken and not _is_overwritten(each.clip, openings) for each in self.stored]
        self._after_deleted = {each.clip.key for each, was in zip(self.stored[1:], deleted, strict=False) if was}
        self._longest = max((coverage.clip.seconds for coverage in self.stored), default=0.0)

    def versions(self, clip: Clip) -> list[Coverage]:
        """What is stored of a clip: of the shorter files that it has been, and last of itself."""
        return self._versions[clip.key]

    def old(self, clip: Clip) -> Clip | None:
        """The clip as it was last stored, or None if it is new."""
        return versions[-1].clip if (versions := self.versions(clip)) else None

    def follows_deleted(self, clip: Clip) -> bool:
        """Whether the file that was stored just before it has been deleted or damaged, and not replaced."""
        return any(version.clip.key in self._after_deleted for version in self.versions(clip))

    def before(self, stored: Clip) -> Clip | None:
        """The stored clip that precedes another."""
        return self.stored[index - 1].clip if (index := _index(self.stored, stored.start)) else None

    def gone_at(self, start: float) -> list[Coverage]:
        """Those that are gone, and began at that time."""
        first, last = (_index(self.gone, start + margin) for margin in (-SEAMLESS_SECONDS, SEAMLESS_SECONDS))
        return [each for each in self.gone[first:last] if each.clip.start + each.clip.seconds / 2 > start]

    def near(self, start: float) -> Iterator[Clip]:
        """The stored clips in order, from the first that might last until that time."""
        return (
            self.stored[index].clip for index in range(_index(self.stored, start - self._longest), len(self.stored))
        )


def with_stored_keys(clips: Sequence[Clip], stored: Sequence[Coverage]) -> list[Clip]:
    """Of files with one content only the first has the plain key, and which is first changes as they come and go."""
    keys = {(each.clip.name, _content(each.clip)): each.clip.key for each in stored}
    kept = {clip.name: key for clip in clips if (key := keys.get((clip.name, _content(clip))))}
    taken = set(kept.values())
    spare = {clip.name: f"{_content(clip)}@{clip.start:.0f}" for clip in clips if clip.key in taken}
    return [replace(clip, key=kept.get(clip.name) or spare.get(clip.name, clip.key)) for clip in clips]


def is_longer(clip: Clip, stored: Coverage) -> bool:
    """Whether it holds more than was examined of a stored clip."""
    return clip.seconds > stored.seconds + ROUNDING_SECONDS


def _content(clip: Clip) -> str:
    return clip.key.partition("@")[0]


def _has_grown(stored: Coverage, clip: Clip, same: Coverage | None) -> bool:
    if same:
        return abs(stored.clip.start - same.clip.start) < ROUNDING_SECONDS
    return bool(clip.opening) and stored.clip.opening == clip.opening and is_longer(clip, stored)


def _is_overwritten(stored: Clip, openings: Mapping[str, str]) -> bool:
    """With other footage. `openings` are those of the files at hand, by name."""
    return openings.get(stored.name, stored.opening) != stored.opening


def _index(stored: Sequence[Coverage], start: float) -> int:
    return bisect_left(stored, start, key=lambda coverage: coverage.clip.start)
