"""What a source of evidence is."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from pipeline.matching.arrays import Floats
from pipeline.matching.candidates import Batch, Search
from pipeline.matching.link_model import LinkModel
from pipeline.matching.question import Question


def _nothing(model: LinkModel, batches: Iterable[Batch]) -> Iterator[Search]:
    return iter(())


@dataclass(frozen=True)
class Source:
    """Its name is its key in a match's evidence."""

    name: str
    score: Callable[[Question], Floats]
    """(trips,): the natural log of the likelihood ratio of "one vehicle" to "a vehicle not seen before"."""
    propose: Callable[[LinkModel, Iterable[Batch]], Iterator[Search]] = _nothing
    """Candidates that it has reason to put forward."""
    judges: Literal["drives", "rejoins", "both"] = "both"
    """A pair is either a drive between views or two pieces of one track, whichever is likelier."""
