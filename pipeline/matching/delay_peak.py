"""Whether the delays between one stream's departures and another's arrivals have a peak that chance cannot explain.

Suppose that a share q of the arrivals left the other stream about t seconds before. Around that moment take a narrow
window, and a wide one with n departures in it. Against "the streams are unrelated", an arrival's likelihood ratio is

    1 - q + q * (wide / narrow) / n * (the sum of the narrow window's likelihood ratios by appearance)

where a window's length counts only the time in which the origin was watching. The product over arrivals is taken for
many delays, widths and strengths of appearance, one of which is none at all. Signals can line up unrelated streams, but
then they do so in every cycle, so the best delay must also have twice the evidence of any other.
"""

from typing import NamedTuple

import numpy as np

from pipeline.matching.arrays import Floats, Mask, normal_pdf, student_pdf

WIDTHS_SECONDS = 1.0, 3.0, 8.0, 24.0, 120.0, 900.0  # of the narrow window
BINS = 160  # of half a width each, from the shortest delay; so a far longer one is only sought with a wider window
SURROUND = 8  # the wide window, in narrow ones
LULL = 10.0  # times the median gap between departures: the camera is not taken to be watching for longer
BUNCH_SECONDS = 0.7  # less than any headway
SHARES = np.array([0.2, 0.45, 0.8], np.float32)
SELF_SIMILARITIES, SELF_SPREAD = (0.3, 0.75), 0.18  # seen from different sides, and from the same
MOST_LIKENESS = 300.0  # as a likelihood ratio: no two pairs may make a link
CONVINCING = 10.0  # as a natural log, against unrelated streams; and at least half of it over any other delay
CONVINCING_IF_DECLARED = 5.0  # the road is known, and only its time is sought


class Peak(NamedTuple):
    evidence: float
    seconds: float
    spread: float
    trips: float


def likeness_ratios(cosines: Floats, distinct: Mask, same_side: bool) -> Floats:
    """(strengths, arrivals, departures): likelihood ratios by appearance, from none at all to the strongest.

    From the same side, appearance is never weak. Timing alone would there take a regular headway for a trip.
    """
    mean = float(np.median(cosines))
    similarity = np.where(distinct, (cosines - mean) / max(1 - mean, 1e-3), 0)
    strangers = student_pdf(similarity, max(float(similarity.std()), 0.1))
    own = [normal_pdf((similarity - level).clip(max=SELF_SPREAD), SELF_SPREAD) for level in SELF_SIMILARITIES]
    ratios = np.minimum(own / strangers, MOST_LIKENESS)
    # One that is like many others, as one white van is like the next, is not much like any.
    rivals = [(ratios.sum(axis, keepdims=True) - ratios) / (ratios.shape[axis] - 1) for axis in (1, 2)]
    ratios /= np.maximum(np.maximum(*rivals), 1)
    return np.asarray((ratios[-1:] if same_side else np.concatenate([np.ones((1, *cosines.shape)), ratios])) * distinct)


def find_peak(
    arrivals: Floats, departures: Floats, ratios: Floats, least: float, most: float, declared: bool
) -> Peak | None:
    """From the times of both and their `likeness_ratios`, the best delay between `least` and `most` seconds."""
    delays = arrivals[:, None] - departures
    if not (allowed := (delays >= least) & (delays <= most)).any():
        return None
    shortest, longest, ratios = delays[allowed].min(), delays[allowed].max(), ratios * allowed
    widths = [width for width in WIDTHS_SECONDS if width < max(longest - shortest, WIDTHS_SECONDS[2]) / 2]
    needed = CONVINCING_IF_DECLARED if declared else CONVINCING
    peaks = [_best(arrivals, departures, ratios, shortest, longest, width, needed) for width in widths]
    return max(filter(None, peaks), default=None)


def _best(
    arrivals: Floats, departures: Floats, ratios: Floats, shortest: float, longest: float, width: float, needed: float
) -> Peak | None:
    delays, step = arrivals[:, None] - departures, width / 2
    count = min(int((longest - shortest) / step) + 1, BINS)
    edges = shortest + step * np.arange(-SURROUND, count + SURROUND)  # of the bins; those in the middle are tried
    bins = np.floor((delays - edges[0]) / step).astype(int) + 1
    arrival, departure = np.nonzero((bins > 0) & (bins < len(edges)))
    cells = arrival * len(edges) + bins[arrival, departure]
    binned = np.stack(
        [
            np.bincount(cells, some[arrival, departure], len(arrivals) * len(edges))
            for some in (np.ones_like(delays), *ratios)
        ]
    )
    running = binned.reshape(len(ratios) + 1, len(arrivals), -1).cumsum(axis=2)  # up to each edge; the first is a count
    watched = -_watched_until(departures, arrivals[:, None] - edges)

    def window(totals: Floats, reach: int) -> Floats:
        """(..., count): what lies within so many bins of each tried delay."""
        low, high = SURROUND - reach, SURROUND + reach
        return (totals[..., high : high + count] - totals[..., low : low + count]).astype(np.float32)

    around, narrow = window(running[0], SURROUND), window(watched, 1)  # (arrivals, count)
    scale = window(watched, SURROUND) / narrow.clip(min=step) / around.clip(min=1)
    lift = np.where((around > 0) & (narrow > 0), window(running[1:], 1) * scale, 1)  # (strengths, arrivals, count)
    # Arrivals in a bunch are one coincidence, as are all the vehicles that are there when a clip begins.
    apart = np.abs(arrivals[:, None] - arrivals)
    bunch_seconds = [step, BUNCH_SECONDS, BUNCH_SECONDS][-len(ratios) :]  # by strength: timing alone is the coarsest
    bunch = np.stack([(apart <= seconds).sum(axis=1) for seconds in bunch_seconds])
    evidence = np.stack([(np.log(1 - share + share * lift) / bunch[..., None]).sum(axis=1) for share in SHARES])
    share, strength, at = np.unravel_index(evidence.argmax(), evidence.shape)
    rival = evidence[:, strength, np.abs(np.arange(count) - at) > SURROUND / 2].max(initial=0)
    if evidence[share, strength, at] < max(needed, rival + max(rival, needed / 2)):
        return None

    near = np.abs(delays - edges[SURROUND + at]) <= width
    odds = SHARES[share] / (1 - SHARES[share]) * scale[:, at, None] * ratios[strength] * near
    weights = odds / (1 + odds.sum(axis=1, keepdims=True))
    mean = np.average(delays, weights=weights)
    spread = np.sqrt(np.average((delays - mean) ** 2, weights=weights))
    return Peak(float(evidence[share, strength, at]), float(mean), float(max(spread, width / 8)), float(weights.sum()))


def _watched_until(departures: Floats, times: Floats) -> Floats:
    """The seconds for which the origin had been watching by each time, judged by its traffic."""
    seen = np.sort(departures)
    usual = max(float(np.median(np.diff(seen))), 0.5)
    seen = np.concatenate([[seen[0] - usual / 2], seen, [seen[-1] + usual / 2]])
    watched = np.append(0, np.cumsum(np.minimum(np.diff(seen), LULL * usual)))
    return np.asarray(np.interp(times, seen, watched))
