import runpy

import pytest

from aissert.stats.intervals import Cluster, interval
from aissert.stats.noise import percentile
from aissert.stats.permutation import within_items
from aissert.stats.student import quantile
from support.bench import ROOT


@pytest.fixture(scope="module")
def simulation():
    return runpy.run_path(str(ROOT / "scripts" / "simulate.py"))


@pytest.mark.parametrize(
    ("share", "freedom", "tabled"), [(0.975, 1, 12.706), (0.975, 4, 2.776), (0.95, 30, 1.697)]
)
def test_students_quantiles_match_the_tables(share, freedom, tabled):
    assert quantile(share, freedom) == pytest.approx(tabled, abs=0.001)


def test_percentiles_are_by_nearest_rank():
    assert [percentile(range(20, 0, -1), share) for share in (0.5, 0.95)] == [10, 19]


def test_single_facts_give_about_wilsons_interval():
    clusters = [Cluster(n < 300, 1) for n in range(400)]
    assert interval(clusters) == pytest.approx((0.7053, 0.7899), abs=0.001)


def test_items_that_disagree_widen_the_interval():
    even = interval([Cluster(0.5, 8)] * 20)
    split = interval([Cluster(n % 2, 8) for n in range(20)])
    assert split[0] < even[0] < 0.5 < even[1] < split[1]


def test_a_sampled_test_agrees_with_the_binomial():
    # 30 items, one iteration each, of which 20 fall: P(20 or more of 30) is 0.0494.
    pairs = [([(float(n < 20),)], [(float(n >= 20),)]) for n in range(30)]
    assert within_items(pairs)[0].p_loss == pytest.approx(0.0494, abs=0.01)


@pytest.mark.parametrize(("items", "mean"), [(3, 0.5), (3, 0.97), (30, 0.85)])
def test_intervals_cover_the_truth(simulation, items, mean):
    assert simulation["coverage"](items, mean, 0.3, 300)[0] >= 0.94


def test_a_comparison_sees_a_loss_and_seldom_a_ghost(simulation):
    assert simulation["alarms"](4, 0.25, 40) >= 0.85
    assert simulation["alarms"](4, 0, 200, steady_skill=True) <= 0.06
