"""`python -m benchmarks.matching [accuracy] [jams] [sizes] [stays] [sides] [places]`: on simulated traffic."""

import math
import sys
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from benchmarks.judging import (
    best_threshold_errors,
    identity_errors,
    joined_pairs,
    match_afterwards,
    match_live,
    share_right,
)
from benchmarks.simulated_sites import car_park, car_park_layout, junction_arms, junction_arms_layout
from benchmarks.simulated_views import CORNERS, crossroads, film
from benchmarks.simulator import EPOCH, Jam, Scenario, Traffic, simulate
from pipeline.matching.arrays import Floats, Ints
from pipeline.matching.assignment import joint_probabilities
from pipeline.matching.evidence import SOURCES
from pipeline.matching.links import summarise_link
from pipeline.matching.solving import Parts
from pipeline.matching.values import Decision
from pipeline.matching.view_bias import ViewBias

SEEDS = (1, 2, 3)


class NoBias(ViewBias):
    """Takes all cameras and sides for one."""

    def learn(self, cameras: Ints, headings: Floats, vectors: Floats) -> None:
        super().learn(0 * cameras, 0 * headings, vectors)

    def correct(self, cameras: Ints, headings: Floats, vectors: Floats) -> Floats:
        return super().correct(0 * cameras, 0 * headings, vectors)


def fewer_parts() -> dict[str, Parts]:
    """The matcher without each of its parts. The simulator has no colours."""
    names = [source.name for source in SOURCES if source.name != "colour"]
    parts = {name: Parts(sources=tuple(source for source in SOURCES if source.name != name)) for name in names}
    each_alone = Parts(assign=lambda _, later, log_odds: joint_probabilities(np.arange(len(later)), later, log_odds))
    return parts | {"removing the views' bias": Parts(bias=NoBias), "joint assignment": each_alone}


def calibration(answers: Sequence[tuple[Traffic, Sequence[Decision]]]) -> None:
    for low, high in ((0.4, 0.6), (0.6, 0.85), (0.85, 0.95), (0.95, 1)):
        shares, counts = zip(*(share_right(*answer, low, high) for answer in answers), strict=True)
        print(f"    given {low} to {high}: {np.average(shares, weights=counts):.1%} of {sum(counts)} are right")


def accuracy() -> None:
    traffics = [simulate(Scenario(seed=seed)) for seed in SEEDS]
    print(f"Identity errors among {sum(len(traffic.tracklets) for traffic in traffics)} tracklets of 20 cameras")
    for centred in (False, True):
        errors = sum(best_threshold_errors(traffic, centred) for traffic in traffics)
        print(f"  best threshold on appearance{', camera means removed' if centred else ''}: {errors}")
    for name, match in (("live", match_live), ("hindsight", match_afterwards)):
        answers = [(traffic, match(traffic.tracklets, traffic.layout())) for traffic in traffics]
        print(f"  {name}: {sum(identity_errors(*answer) for answer in answers)}")
        calibration(answers)
    located = sum(identity_errors(t, match_afterwards(t.tracklets, t.layout(located=True))) for t in traffics)
    print(f"  hindsight, with locations: {located}")
    for name, parts in fewer_parts().items():
        errors = sum(identity_errors(t, match_afterwards(t.tracklets, t.layout(), parts)) for t in traffics)
        print(f"  hindsight, without {name}: {errors}")


def slow_trips(traffic: Traffic, decisions: Sequence[Decision], jam: Jam) -> tuple[float, float]:
    """The 85th-percentile travel time on the jammed road: as learned by the end, and as driven since the jam began."""
    by_id = {tracklet.id: tracklet for tracklet in traffic.tracklets}
    matched = [(by_id[d.predecessor], by_id[d.tracklet]) for d in decisions if d.predecessor and d.accepted]
    found = sorted((b.start, b.start - a.end) for a, b in matched if (a.camera, b.camera) == traffic.jammed)
    driven = [
        trip.seconds
        for trip in traffic.trips
        if (trip.origin, trip.destination) == traffic.jammed and trip.arrival - trip.seconds > EPOCH + jam.start + 5
    ]
    learned = summarise_link(*traffic.jammed, [seconds for _, seconds in found])
    return learned.p85_seconds, float(np.percentile(driven, 85))


def jams() -> None:
    jam = Jam(start=1500)
    print("85th-percentile seconds on a road that became five times slower, matched live")
    for seed in SEEDS:
        traffic = simulate(Scenario(seed=seed, seconds=3000, jam=jam))
        learned, true = slow_trips(traffic, match_live(traffic.tracklets, traffic.layout()), jam)
        print(f"  learned {learned:.1f}, true {true:.1f}: {learned / true - 1:+.1%}")


def sizes() -> None:
    print("Sites of other sizes, matched live")
    for cameras in (3, 200):
        traffic = simulate(replace(Scenario(seed=SEEDS[0]), cameras=cameras))
        began = time.process_time()
        decisions = match_live(traffic.tracklets, traffic.layout())
        milliseconds, total = 1000 * (time.process_time() - began), len(traffic.tracklets)
        wrong = math.ceil(1000 * identity_errors(traffic, decisions) / total) / 10
        print(f"  {cameras} cameras, {total} tracklets: {wrong}% wrong ids, {milliseconds / total:.2f} ms each")


def report(name: str, traffic: Traffic, decisions: Sequence[Decision]) -> None:
    right, wrong, true = joined_pairs(traffic, decisions)
    print(f"  {name}: {right / true:.0%} of {true} pairs found, {right / max(right + wrong, 1):.0%} of those right")


def stays() -> None:
    print("A car park with 300 vehicles inside, over a day, matched live")
    for name, seed in (("crops of about 50 and 80 pixels", 0), ("of about 50 and 25", 1)):
        traffic = car_park(seed=seed)
        decisions = match_live(traffic.tracklets, car_park_layout(traffic))
        report(name, traffic, decisions)
        calibration([(traffic, decisions)])


def sides() -> None:
    print("The four arms of a junction, seen from opposite sides, with hindsight")
    for seconds in (40, 600, 1800):
        traffic = junction_arms(seconds, seed=SEEDS[0])
        for name, layout in (("with links", junction_arms_layout(traffic)), ("without", traffic.layout())):
            report(f"{seconds} s, {name}", traffic, match_afterwards(traffic.tracklets, layout))


def places() -> None:
    print("Four overlapping views of a crossroads, for ten minutes, matched live")
    traffic = film(crossroads(600, red_seconds=90, seed=SEEDS[0]), CORNERS)
    report("with a long red light", traffic, match_live([*traffic.tracklets, *traffic.early], traffic.layout()))


if __name__ == "__main__":
    for measure in (accuracy, jams, sizes, stays, sides, places):
        if measure.__name__ in sys.argv[1:] or not sys.argv[1:]:
            measure()
