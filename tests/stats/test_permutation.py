"""Expected values are counted by hand, or come from scipy.stats.permutation_test."""

from dataclasses import astuple

import pytest

from aissert.stats.permutation import across_items, smallest_p, within_items


def runs(before, after):
    return [(rate,) for rate in before], [(rate,) for rate in after]


def test_a_clean_loss_is_one_deal_in_six_and_as_far_as_two():
    # The six deals give differences of -1, 0, 0, 0, 0 and 1.
    (found,) = within_items([runs([1, 1], [0, 0])])
    assert astuple(found) == pytest.approx((2 / 6, 1 / 6, (2 / 6) ** 0.5, 1))


def test_a_gain_is_as_far_as_a_loss_but_is_no_loss():
    (found,) = within_items([runs([0, 0], [1, 1])])
    assert (found.p_value, found.p_loss) == pytest.approx((2 / 6, 1))


def test_runs_of_different_lengths():
    (found,) = within_items([runs([0.9, 0.8, 0.7, 1.0], [0.6, 0.75, 0.5])])
    assert found.p_loss == pytest.approx(2 / 35)


def test_each_item_is_shuffled_by_itself():
    (found,) = within_items([runs([1, 1], [0, 0]), runs([0.5], [0.25]), runs([1, 1], [1, 1])])
    assert (found.p_value, found.p_loss) == pytest.approx((2 / 12, 1 / 12))


def test_runs_that_never_vary_show_nothing():
    assert [astuple(found) for found in within_items([runs([1, 1], [1, 1])])] == [(1, 1, 0, 0)]


def test_flipping_signs():
    (found,) = across_items([(d,) for d in (-0.5, -0.25, 0.125, -0.375, 0.25, -0.125)])
    # Of the 64 sums, three are under -1.125, and a fourth would be over 5% of them.
    assert astuple(found) == pytest.approx((0.34375, 0.171875, (35 / 64) ** 0.5, 1.125))


def test_a_loss_allows_for_every_metric_that_varies():
    # Each metric alone falls this far in 1 of 4 flips, and one or the other in 7 of 16.
    first, second, steady = across_items([(-1, 0, 0), (-1, 0, 0), (0, -0.1, 0), (0, -0.1, 0)])
    assert [first.p_loss, second.p_loss] == pytest.approx([7 / 16, 7 / 16])
    assert [first.p_value, second.p_value] == pytest.approx([1 / 2, 1 / 2])
    assert astuple(steady) == (1, 1, 0, 0)


def test_many_items_are_sampled_and_agree_with_the_binomial():
    # 30 items, of which 20 fall: P(20 or more of 30) is 0.0494.
    pairs = [runs([float(n < 20)], [float(n >= 20)]) for n in range(30)]
    (found,) = within_items(pairs)
    assert (found.p_value, found.p_loss) == pytest.approx((0.0987, 0.0494), abs=0.01)
    assert within_items(pairs) == [found]


def test_many_iterations_are_sampled_and_agree_with_the_exact_test():
    before, after = [0.9, 0.8, 0.7, 1, 0.6, 0.85, 0.75], [0.6, 0.75, 0.5, 0.8, 0.7, 0.65, 0.9]
    assert within_items([runs(before, after)])[0].p_loss == pytest.approx(0.1084, abs=0.025)


def test_a_sampled_p_value_is_never_zero():
    assert 0 < across_items([(-1,)] * 40)[0].p_loss < 0.001


def test_the_smallest_p_is_one_over_the_number_of_deals():
    assert smallest_p([(2, 2), (3, 1), (2, 3)]) == pytest.approx(1 / (6 * 4 * 10))
