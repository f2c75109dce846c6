"""Expected bounds were computed with numpy and scipy: Wilson's by finding the root of the score
equation, and Poisson's from the chi-squared distribution."""

import pytest

from aissert.stats.intervals import Cluster, interval, items_needed, mean_of_two

FOUR = [Cluster(rate, 8) for rate in (0.25, 0.5, 0.5, 0.75)]
CASES = {
    "close items": (FOUR * 10, 0.409911, 0.590089),
    "scattered items": ([Cluster(rate, 8) for rate in (0, 1, 0.5, 0.75)] * 10, 0.448357, 0.670388),
    "equal items": ([Cluster(0.5, 8)] * 20, 0.372749, 0.627251),
    "weights": (
        [Cluster(0.25, 4, 1), Cluster(0.5, 8, 2), Cluster(1, 2, 3)] * 15,
        0.597022,
        0.799237,
    ),
    "scattered weights": (
        [Cluster(0, 8), Cluster(0.5, 8, 2), Cluster(1, 8, 4)] * 15,
        0.602601,
        0.804752,
    ),
    "ten events": ([Cluster(n < 10, 1) for n in range(64)], 0.087148, 0.264281),
    "all right": ([Cluster(1, 5)] * 10, 0.845043, 1),
    "all wrong": ([Cluster(0, 5)] * 10, 0, 0.154957),
    "single facts": ([Cluster(0, 1), Cluster(1, 1)] * 15, 0.331541, 0.668459),
    "items without facts": ([Cluster(0.25, 0), Cluster(0.75, 4)] * 15, 0.356825, 0.643175),
}
FEW_EVENTS = {
    "few misses": ([Cluster(rate, 10) for rate in (0.9, 1, 0.8)] * 5, 0.775321, 0.964099),
    "two close items": ([Cluster(0.5, 20), Cluster(0.25, 20)], 0.068478, 0.810516),
    "two opposite items": ([Cluster(0, 20), Cluster(1, 20)], 0.080098, 0.919902),
}


@pytest.mark.parametrize("name", CASES)
def test_wilsons_bounds_on_the_effective_number_of_facts(name):
    clusters, *bounds = CASES[name]
    assert interval(clusters) == pytest.approx(bounds, abs=2e-6)


@pytest.mark.parametrize("name", FEW_EVENTS)
def test_few_events_get_about_poissons_bound(name):
    clusters, *bounds = FEW_EVENTS[name]
    assert interval(clusters) == pytest.approx(bounds, abs=0.003)


def test_nine_events_are_still_few():
    low, _ = interval([Cluster(n < 9, 1) for n in range(64)])
    assert low == pytest.approx(0.073363, abs=5e-5)


def test_one_item_gets_an_interval_a_little_wider_than_poissons():
    low, high = interval([Cluster(0.5, 4)])
    assert 0.01 < low <= 0.018203 and 0.981797 <= high < 0.99


@pytest.mark.parametrize(("threshold", "least"), [(0.4, 33), (0.55, 129)])
def test_the_items_needed_are_enough_and_at_most_15_percent_too_many(threshold, least):
    assert least <= items_needed(FOUR, threshold) <= least * 1.15


def test_the_items_needed_can_be_told_from_one_item():
    assert items_needed([Cluster(0.5, 4)], 0.3) == 10


def test_no_more_items_are_needed_when_the_threshold_is_already_outside():
    assert items_needed(FOUR, 0.01) == 4


def test_no_number_of_items_separates_a_threshold_from_the_mean():
    assert items_needed(FOUR, 0.5) is None


def test_the_margins_of_two_rates_add_in_quadrature():
    # Below: sqrt(0.3 ** 2 + 0.4 ** 2) / 2. Above: sqrt(0.05 ** 2 + 0.12 ** 2) / 2.
    assert mean_of_two((0.9, 0.6, 0.95), (0.7, 0.3, 0.82)) == (0.55, 0.865)
