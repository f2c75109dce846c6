"""Expected values are scipy.stats.binomtest's, two-sided."""

import pytest

from aissert.stats.mcnemar import mcnemar


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [(0, 6, 0.03125), (1, 9, 0.021484375), (12, 5, 0.143463135), (400, 460, 0.044169548)],
)
def test_the_p_value_is_two_sided(first, second, expected):
    assert mcnemar(first, second) == mcnemar(second, first) == pytest.approx(expected)


@pytest.mark.parametrize(("first", "second"), [(0, 0), (3, 3), (3, 4)])
def test_no_difference_gives_one(first, second):
    assert mcnemar(first, second) == 1
