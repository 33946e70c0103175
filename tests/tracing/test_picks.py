"""Two ways of picking that the public libraries use, and that once stopped a trace."""

import pytest

from tests.tracing.corpus import traced

SOURCE = """
import numpy as np
import pandas as pd


class Query:
    def __init__(self, code):
        self.code = code


def generate(data, domain, epsilon, delta, rng):
    name, size = next(iter(domain.items()))
    noisy = np.bincount(data[name].clip(0, size - 1), minlength=size) + rng.laplace(0, 1 / epsilon, size)
    codes = {pick}
    return pd.DataFrame({{each: codes for each in domain}}), noisy
"""


@pytest.mark.parametrize(
    "pick",
    ["np.random.choice(np.arange(2), np.int64(4))", "[each.code for each in rng.choice([Query(0), Query(1)], 4)]"],
    ids=["a NumPy integer as the size", "objects that print their address"],
)
def test_a_pick_is_followed(tmp_path, pick):
    (file := tmp_path / "generator.py").write_text(SOURCE.format(pick=pick))
    trace = traced({"mechanism": f"{file}:generate", "delta": 0}, pair_kind="paper")
    assert trace.verdict == "none-found" and trace.spent == pytest.approx(1)
