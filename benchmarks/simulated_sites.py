"""Two kinds of site that a town's roads do not cover: a car park, and the arms of one junction."""

import math
from dataclasses import replace

import numpy as np

from benchmarks.simulator import Scenario, Traffic, World, camera_name
from pipeline.matching.values import Layout

STAY_SECONDS = 300, 36_000  # evenly on a logarithmic scale
INSIDE = 300  # vehicles, once the car park has filled

ARMS = 4
ARM_SECONDS = 4.5  # from one arm to the next, driving freely
HEADWAY_SECONDS = 1.8
WAIT_SECONDS = 1.5  # the mean, for a gap to enter
# How much of a vehicle's look is the same from the front and from behind. With it, ranking 33 vehicles seen from two
# sides scores the 25 mAP that the shipped networks have on real ones.
SHARED_BY_SIDES = 0.16


def car_park(hours: float = 24, seed: int = 0) -> Traffic:
    """Camera 0 sees vehicles come in, and camera 1 sees them go."""
    world = World(Scenario(cameras=2, seconds=3600 * hours, seed=seed, broken=0))
    random, (shortest, longest) = world.random, STAY_SECONDS
    mean_stay = (longest - shortest) / math.log(longest / shortest)
    for vehicle in range(round(3600 * hours * INSIDE / mean_stay)):
        (look, kind), came = world.new_vehicle(), random.uniform(0, 3600 * hours)
        for camera, time in enumerate((came, came + shortest * (longest / shortest) ** random.random())):
            if random.random() >= world.scenario.missed:
                world.sight(vehicle, look, kind, camera, time, random.uniform(3, 8), (0, 0))
    return world.traffic()


def car_park_layout(traffic: Traffic) -> Layout:
    """With the link that its operator would declare."""
    return replace(traffic.layout(), links={(camera_name(0), camera_name(1)): (60, 12 * 3600)})


def junction_arms(seconds: float = 600, gap_seconds: float = 5.0, seed: int = 0) -> Traffic:
    """Vehicles come in facing one camera, queue in order, and leave with their back to another."""
    world = World(Scenario(cameras=ARMS, seconds=seconds, seed=seed, clock_error_seconds=0.2))
    random, vehicle = world.random, 0
    views = [[0.6 * world.direction() for _ in range(2)] for _ in range(ARMS)]
    for arm in range(ARMS):
        arrived = entered = 0.0
        while (arrived := arrived + HEADWAY_SECONDS + random.exponential(gap_seconds - HEADWAY_SECONDS)) < seconds:
            (look, kind), turn, vehicle = world.new_vehicle(), int(random.integers(1, ARMS)), vehicle + 1
            entered = max(arrived + 4 + random.exponential(WAIT_SECONDS), entered + HEADWAY_SECONDS)
            left = entered + (turn - 0.7) * ARM_SECONDS * random.lognormal(0, 0.1)
            seen = (arm, arrived, entered - arrived, 0.4), ((arm + turn) % ARMS, left, 4.0, 0.4 + np.pi)
            for side, (camera, time, dwell, heading) in enumerate(seen):
                own = SHARED_BY_SIDES**0.5 * look + (1 - SHARED_BY_SIDES) ** 0.5 * world.direction()
                if random.random() >= world.scenario.missed:
                    world.sight(vehicle, own + views[camera][side], kind, camera, time, dwell, (heading, heading))
    return world.traffic()


def junction_arms_layout(traffic: Traffic) -> Layout:
    """With travel times as a user would guess them."""
    guesses = {1: (0.0, 11.0), 2: (3.0, 15.0), 3: (7.0, 22.0)}
    links = {
        (camera_name(arm), camera_name((arm + turn) % ARMS)): guesses[turn] for arm in range(ARMS) for turn in guesses
    }
    return replace(traffic.layout(), links=links)
