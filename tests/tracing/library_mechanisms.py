"""Libraries' mechanisms on one bit: whether the table has an odd number of rows. Run it to measure one's ε."""

import math
import sys
from collections import Counter

import numpy as np
import pandas as pd


def _opendp():
    import opendp.prelude as dp

    dp.enable_features("contrib")
    return dp, dp.vector_domain(dp.atom_domain(T=int))


def _diffprivlib():
    from diffprivlib import mechanisms

    return mechanisms


def gumbel(optimize="max"):
    dp, integers = _opendp()
    pick = dp.m.make_report_noisy_max_gumbel(integers, dp.linf_distance(T=int), 1.0, optimize)
    return lambda bit: pick([bit, 1 - bit])


def gumbel_least():
    return gumbel("min")


def noisy_max():
    dp, integers = _opendp()
    pick = dp.m.make_noisy_max(integers, dp.linf_distance(T=int), dp.zero_concentrated_divergence(), 1.0)
    return lambda bit: pick([bit, 1 - bit])


def noisy_max_under_pure_dp():
    dp, integers = _opendp()
    pick = dp.m.make_noisy_max(integers, dp.linf_distance(T=int), dp.max_divergence(), 2.0)
    return lambda bit: pick([bit, 1 - bit])


def top_one_declared_monotonic():
    """But one score rises as the other falls."""
    dp, integers = _opendp()
    pick = dp.m.make_noisy_top_k(integers, dp.linf_distance(T=int, monotonic=True), dp.max_divergence(), 1, 2.0)
    return lambda bit: pick([bit, 1 - bit])[0]


def single_precision():
    """The two inputs are 0.02 apart, and 1 apart once they are rounded."""
    dp, _ = _opendp()
    add = dp.m.make_laplace(dp.atom_domain(bounds=(0.0, 1e8), T="f32"), dp.absolute_distance(T="f32"), 1.0)
    return lambda bit: add(1e7 + 0.49 + 0.02 * bit) > 1e7


def coarse_lattice():
    """The same, by rounding to multiples of 2^0."""
    dp, _ = _opendp()
    add = dp.m.make_laplace(dp.atom_domain(bounds=(0.0, 1.0)), dp.absolute_distance(T=float), 0.1, k=0)
    return lambda bit: add(0.49 + 0.02 * bit)


def exponential():
    return lambda bit: _diffprivlib().Exponential(epsilon=2, sensitivity=1, utility=[bit, 1 - bit]).randomise()


def permute_and_flip():
    return lambda bit: _diffprivlib().PermuteAndFlip(epsilon=2, sensitivity=1, utility=[bit, 1 - bit]).randomise()


def binary():
    return lambda bit: int(_diffprivlib().Binary(epsilon=1, value0="0", value1="1").randomise(str(bit)))


def truncated_geometric():
    return _diffprivlib().GeometricTruncated(epsilon=1, lower=0, upper=1).randomise


def categorical():
    """At so small an ε, one uniform number nearly always gives the same outcome on both tables."""
    mechanism = _diffprivlib().ExponentialCategorical(epsilon=0.01, utility_list=[["0", "1", 1]])
    return lambda bit: int(mechanism.randomise(str(bit)))


def exponential_with_its_utility_overwritten():
    def pick(bit):
        mechanism = _diffprivlib().Exponential(epsilon=8, sensitivity=1, utility=[bit, 1 - bit])
        mechanism.utility = [0, 0]
        return mechanism.randomise()

    return pick


def generate(data, domain, epsilon, delta, rng):
    """The first column's name says which mechanism."""
    name = next(iter(domain))
    return pd.DataFrame({name: [0]}), np.array([globals()[name]()(len(data) % 2)], dtype=float)


if __name__ == "__main__":
    mechanism = globals()[sys.argv[1]]()
    even, odd = (Counter(mechanism(bit) for _ in range(int(sys.argv[2]))) for bit in (0, 1))
    print(max(abs(math.log(even[outcome] / odd[outcome])) for outcome in even))
