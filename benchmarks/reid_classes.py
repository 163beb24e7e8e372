"""Class and colour on the London camera that training left out, against labels that a model read from the crops.

python -m benchmarks.reid_classes runs/light/mined mcf-light dmnr-light
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchmarks.reid_weights.labelling import LEGIBLE_SIDE, read_labels
from benchmarks.reid_weights.mining import UNSEEN_CAMERA, MinedTracklet, mined_tracklets
from benchmarks.reid_weights.scenery import is_night
from pipeline.crops.embedding import describe_tracklets
from pipeline.crops.naming import NOT_A_VEHICLE, class_of, colour_of, is_vehicle
from pipeline.crops.selection import MAX_CROPS, worth_embedding
from pipeline.values.updates import Crop
from pipeline.values.vocabulary import CLASSES
from reid import Embedder


def is_scored(tracklet: MinedTracklet) -> bool:
    return tracklet.moved and tracklet.best.side >= LEGIBLE_SIDE


def embedded_crops(tracklet: MinedTracklet, mined: Path) -> tuple[Crop, ...]:
    """Those that the pipeline would take."""
    best = sorted(tracklet.crops, key=lambda crop: -crop.quality)[:MAX_CROPS]
    return worth_embedding([Crop(c.seen, c.quality, (mined / c.file).read_bytes(), c.light) for c in best])


def name_tracklets(embedder: Embedder, tracklets: Sequence[MinedTracklet], mined: Path) -> list[tuple[str, str]]:
    """The class and colour that the pipeline would give each, from its best crops."""
    names = []
    for tracklet in tracklets:
        crops = embedded_crops(tracklet, mined)
        (appearance,) = describe_tracklets(embedder, [[(crop.jpeg, crop.quality) for crop in crops]])
        real = is_vehicle(max(crop.seen.confidence for crop in tracklet.crops), appearance, refined=True)
        kind = class_of(tracklet.votes, appearance, refined=True) if real else NOT_A_VEHICLE
        names.append((kind, colour_of(crops, appearance) or "unknown"))
    return names


def print_confusion(title: str, pairs: Sequence[tuple[str, str]]) -> None:
    counts, columns = Counter(pairs), [*CLASSES, NOT_A_VEHICLE]
    print(f"\n| {title} |", " | ".join(columns), "|\n|" + " --- |" * (1 + len(columns)))
    for label in CLASSES:
        if any(row := [counts[label, given] for given in columns]):
            print(f"| {label} |", " | ".join(map(str, row)), "|")


def share_right(pairs: Sequence[tuple[str, str]]) -> str:
    return f"{100 * sum(label == given for label, given in pairs) / len(pairs):.1f}% of {len(pairs)}"


def summary(classes: Sequence[tuple[str, str]]) -> str:
    """Of pairs of a label and the class that was given."""
    return f"class {share_right(classes)}, vans {share_right([pair for pair in classes if pair[0] == 'van'])}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mined", type=Path)
    parser.add_argument("models", nargs="+")
    arguments = parser.parse_args()
    unseen = [tracklet for tracklet in mined_tracklets(arguments.mined) if tracklet.camera == UNSEEN_CAMERA]
    labels = read_labels(unseen)
    scored = [each for each in unseen if is_scored(each) and each.name in labels]
    for model in arguments.models:
        classes: dict[bool, list[tuple[str, str]]] = {False: [], True: []}
        colours = []
        for tracklet, given in zip(scored, name_tracklets(Embedder.load(model), scored, arguments.mined), strict=True):
            kind, colour = labels[tracklet.name]
            if kind in CLASSES:
                classes[is_night(tracklet.best.seen.clip)].append((kind, given[0]))
            if colour:
                colours.append((colour, given[1]))
        print(f"\n{model}: {summary(classes[False] + classes[True])}, colour {share_right(colours)}")
        print_confusion("Day", classes[False])
        print_confusion("Night", classes[True])


if __name__ == "__main__":
    main()
