"""Whether the intervals and tests keep their promises on simulated runs."""

import runpy

import pytest

from support.bench import ROOT


@pytest.fixture(scope="module")
def simulation():
    return runpy.run_path(str(ROOT / "scripts" / "simulate.py"))


@pytest.mark.parametrize(("items", "mean"), [(3, 0.5), (3, 0.97), (30, 0.85)])
def test_intervals_cover_the_truth(simulation, items, mean):
    assert simulation["coverage"](items, mean, 0.3, 300)[0] >= 0.94


def test_a_comparison_sees_a_loss_and_seldom_a_ghost(simulation):
    assert simulation["alarms"](4, 0.25, 40) >= 0.85
    assert simulation["alarms"](4, 0, 200, steady_skill=True) <= 0.06


def test_improve_shows_a_real_gain_and_no_ghost_where_the_best_try_does(simulation):
    gains, improve, best_try = (simulation[n] for n in ("gains", "by_improve", "by_best_try"))
    assert gains(improve, True, 15)[0] >= 0.8
    assert gains(improve, False, 20)[0] <= 0.05 < 0.5 < gains(best_try, False, 20)[0]
