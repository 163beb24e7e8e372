"""Which of a model's classes are vehicles."""

import re
from collections.abc import Collection, Mapping, Sequence

from reid.runtime import InputError

# The words that COCO, VOC, VisDrone, BDD100K, KITTI, Open Images and Objects365 use for road vehicles with engines.
_VEHICLE = re.compile(
    r"(ambulance|automobile|bus|car|coach|hatchback|jeep|limousine|lorry|lorries|minibus|minivan|motor|motorbike"
    r"|motorcycle|moped|pickup|rickshaw|scooter|sedan|suv|taxi|tractor|trailer|tricycle|truck|van|vehicle)(e?s)?"
)

_COCO_ONLY = frozenset({"person", "tie", "toothbrush"})  # no model that was trained for roads has all of these


def is_coco(names: Collection[str]) -> bool:
    """Whether a model's classes are COCO's."""
    return _COCO_ONLY.issubset(names)


def vehicle_classes(names: Mapping[int, str], model: str, wanted: Sequence[str] = ()) -> dict[int, str]:
    """The vehicle classes among `names`, or the `wanted` ones, in lower case by the model's own class number.

    The last word decides, so that "fire truck" is a vehicle and "vehicle registration plate" is not.
    """
    names = {number: name.lower() for number, name in names.items()}
    if wanted:
        chosen = {name.lower() for name in wanted}
        problem = ", ".join(sorted(chosen - set(names.values())))
        problem = problem and f"has no class called {problem}"
    else:
        chosen = {name for name in names.values() if _VEHICLE.fullmatch(re.split(r"[\s_-]+", name)[-1])}
        problem = "" if chosen else "has no class that sounds like a vehicle"
    if problem:
        raise InputError(
            f"the detector {model} {problem}. Its classes are: {', '.join(names.values())}. "
            "List the ones to follow under `classes:` in the cameras file."
        )
    return {number: name for number, name in names.items() if name in chosen}
