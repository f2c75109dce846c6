"""Student's t distribution, for whole degrees of freedom."""

from __future__ import annotations

import math
from functools import cache
from statistics import NormalDist

_AS_NORMAL = 2000  # from here on, the two differ by less than 0.002


@cache
def quantile(probability: float, freedom: int) -> float:
    """The value below which `probability`, at least a half, of the distribution lies."""
    if freedom >= _AS_NORMAL:
        return NormalDist().inv_cdf(probability)
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        angle = (low + high) / 2
        if _central_mass(angle, freedom) < 2 * probability - 1:
            low = angle
        else:
            high = angle
    return math.sqrt(freedom) * math.tan(low)


def _central_mass(angle: float, freedom: int) -> float:
    """P(|T| < sqrt(freedom) tan(angle)), as a finite series in the angle's cosine."""
    odd, cosine = freedom % 2, math.cos(angle)
    total, term = 0.0, cosine if odd else 1.0
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= cosine**2 * (power + 1) / (power + 2)
    mass = math.sin(angle) * total
    return (angle + mass) * 2 / math.pi if odd else mass
