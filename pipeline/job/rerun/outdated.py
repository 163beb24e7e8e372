"""Which stored results no longer answer to the recordings and settings at hand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipeline.config.sources import natural_order
from pipeline.job.rerun.history import History, is_longer
from pipeline.job.rerun.starts import rows_of
from pipeline.values.updates import Clip, Coverage
from pipeline.video.clips import SEAMLESS_SECONDS

MISREAD_SHARE = 0.05  # of a clip's length: more than a declared one is off by
MOVED_SECONDS = 0.01


@dataclass(frozen=True)
class Outdated:
    """Clips that are to be examined afresh, all or none."""

    clips: tuple[Clip, ...]
    stored: tuple[Coverage, ...]
    """What they take the place of."""
    reason: str


REPLACED = "other footage has taken the place of what was examined"


def find_outdated(clips: Sequence[Clip], history: History) -> Iterator[Outdated]:
    """`clips` have been placed. One may come up more than once."""
    for row in rows_of(clips):
        for clip in row:
            if (versions := history.versions(clip)) and (reason := _how_read_otherwise(clip, versions[-1])):
                yield Outdated((clip,), tuple(versions), reason)
            elif not versions and (gone := _replaced_by(clip, history)):
                yield Outdated((clip,), tuple(gone), REPLACED)
        if _has_false_joins(row, history):
            stored = tuple(version for clip in row for version in history.versions(clip) or _replaced_by(clip, history))
            yield Outdated(tuple(row), stored, "a clip among them has come late or changed its length")


def _has_false_joins(row: Sequence[Clip], history: History) -> bool:
    """Whether tracks were followed from one clip into another that turns out not to come next."""
    olds = [history.old(clip) for clip in row]
    moves = {index: row[index].start - old.start for index, old in enumerate(olds) if old}
    if not moves:
        return False
    has_changed = (
        old.key != clip.key if old else _replaced_by(clip, history)
        for clip, old in zip(row[: max(moves)], olds, strict=False)
    )
    return max(moves.values()) - min(moves.values()) > MOVED_SECONDS or any(has_changed)


def _how_read_otherwise(clip: Clip, stored: Coverage) -> str | None:
    if stored.clip.settings:
        changed = stored.clip.settings != clip.settings
        return "`fps`, `region`, `examine_fps` or `detector_size` has changed" if changed else None
    # Schema 0001 kept no settings, so only the length can tell.
    differs = abs(stored.seconds - clip.seconds) > max(SEAMLESS_SECONDS, MISREAD_SHARE * clip.seconds)
    return "its length was misread" if stored.finished and differs else None


def _replaced_by(clip: Clip, history: History) -> list[Coverage]:
    return [each for each in history.gone_at(clip.start) if _replaces(clip, each)]


def _replaces(clip: Clip, gone: Coverage) -> bool:
    """Whether a new clip is the right footage for a time, and not more or less of the same."""
    old = gone.clip
    if old.opening in (clip.opening, "") and is_longer(clip, gone):
        return False
    if old.files[1:] and natural_order(old.files[0]) < natural_order(clip.files[0]) <= natural_order(old.files[-1]):
        return False  # a folder of pictures that has lost its first few
    if clip.seconds - clip.missing > gone.seconds - SEAMLESS_SECONDS:
        return True
    if clip.missing > SEAMLESS_SECONDS or old.opening == clip.opening:
        return False  # a copy that was cut short
    return clip.origin == "settings" or Path(clip.name).stem == Path(old.name).stem  # any other may be an excerpt
