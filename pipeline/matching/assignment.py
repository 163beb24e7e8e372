"""From each pairing's own odds to its probability, given that a tracklet has one predecessor and one successor.

This is belief propagation on the bipartite graph, which is known to converge there: Williams and Lau,
"Approximate evaluation of marginal association probabilities with belief propagation", 2014.
"""

import numpy as np

from pipeline.matching.arrays import Floats, Ints

MAX_LOG_ODDS = 18.0  # keeps a sum less one of its terms accurate
MAX_ROUNDS, TOLERANCE = 200, 1e-3


def joint_probabilities(earlier: Ints, later: Ints, log_odds: Floats) -> Floats:
    """The probability of each pairing (earlier[k], later[k]), whose odds are against both staying unpaired."""
    earlier, later = (np.unique(side, return_inverse=True)[1] for side in (earlier, later))
    odds = np.exp(log_odds.clip(-50, MAX_LOG_ODDS))
    from_later, probability = np.ones(len(odds)), np.zeros(len(odds))
    for _ in range(MAX_ROUNDS):
        # Each end tells the other what the pairing is worth to it, given its other pairings.
        wanted = odds * from_later
        from_earlier = odds / (1 + np.bincount(earlier, wanted)[earlier] - wanted)
        all_offers = 1 + np.bincount(later, from_earlier)[later]
        from_later = 1 / (all_offers - from_earlier)
        before, probability = probability, from_earlier / all_offers
        if np.abs(probability - before).max(initial=0) < TOLERANCE:
            break
    return probability
