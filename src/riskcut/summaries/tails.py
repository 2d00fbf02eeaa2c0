"""The tail of the beta distribution, which gives the Jeffreys, the binomial and the t-test."""

import math
from itertools import count

_TINY = 1e-300


def beta_below(x: float, a: float, b: float) -> float:
    """The chance that a beta variable with these shapes is below x."""
    if x <= 0 or x >= 1 or a <= 0:
        return float(x >= 1 or a <= 0)
    if x > (a + 1) / (a + b + 2):  # where the fraction would be slow
        return 1 - beta_below(1 - x, b, a)
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta) / a / _fraction(x, a, b)


def _fraction(x: float, a: float, b: float) -> float:
    """The continued fraction of the incomplete beta function, by Lentz's method."""
    fraction, upper, lower = 1.0, 1.0, 0.0
    for index in count(1):
        m = index // 2
        top = -(a + m) * (a + b + m) if index % 2 else m * (b - m)
        part = x * top / ((a + index - 1) * (a + index))
        upper, lower = (1 + part / upper) or _TINY, 1 / ((1 + part * lower) or _TINY)
        fraction *= upper * lower
        if not abs(upper * lower - 1) >= 1e-14:
            break
    return fraction


def normal_above(z: float) -> float:
    return math.erfc(z / math.sqrt(2)) / 2


def student_above(t: float, freedom: float) -> float:
    if math.isnan(t):
        return math.nan
    tail = beta_below(freedom / (freedom + t * t), freedom / 2, 0.5) / 2
    return tail if t > 0 else 1 - tail
