from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.query.observed import observed_shares, overlap

moments = st.sets(st.integers(0, 60), min_size=2, max_size=12).map(sorted)
spans = moments.map(lambda turns: list(zip(turns[::2], turns[1::2], strict=False)))


@given(spans, spans, moments)
def test_shares_agree_with_counting_second_by_second(a, b, edges):
    first, second = ({second for span in each for second in range(*span)} for each in (a, b))
    counted = [len(first & second & set(range(start, end))) / (end - start) for start, end in pairwise(edges)]
    assert observed_shares(overlap(a, b), edges) == pytest.approx(counted, abs=1e-6)
