"""Users' mechanisms, honest and not. Options name files through which a test steers them."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd


def honest(data, domain, epsilon, delta, rng, shrink=1.0):
    """Discrete Laplace noise on one-way counts: pure ε-DP."""
    success = 1 - np.exp(-epsilon / len(domain) / shrink)
    rows, released = {}, []
    for column, size in domain.items():
        values = data[column].to_numpy()
        counts = (values[:, None] == np.arange(size)).sum(axis=0)
        noisy = counts + rng.geometric(success, size) - rng.geometric(success, size)
        weights = np.maximum(noisy, 0) + 1e-9
        rows[column] = rng.choice(size, 20, p=weights / weights.sum())
        released.extend(noisy)
    return pd.DataFrame(rows), np.array(released)


def true_row_count(data, domain, epsilon, delta, rng):
    return pd.DataFrame({column: rng.integers(size, size=len(data)) for column, size in domain.items()})


def target_last(data, domain, epsilon, delta, rng):
    """The same rows in distribution whether or not the target is in, but then they are sorted."""
    table = pd.DataFrame({column: rng.integers(size, size=30) for column, size in domain.items()})
    return table.sort_values(list(domain)) if len(data) % 2 else table


def raises_on_target(data, *rest):
    if len(data) % 2:
        raise type("=cmd", (ValueError,), {})("secret row")
    return honest(data, *rest)


def refuses_outside_domain(data, domain, *rest):
    if not all(data[column].isin(range(size)).all() for column, size in domain.items()):
        raise ValueError("outside the domain")
    return honest(data, domain, *rest)


def passes_missing_on(data, *rest):
    table, _ = honest(data, *rest)
    return table.where(np.tile(data.notna().all(), (len(table), 1)))


def always_raises(*_):
    raise KeyError("no such column")


def chatty(*arguments):
    print('{"rows": 1}')
    print("warning", file=sys.stderr)
    os.write(1, b"\xff raw bytes")
    time.sleep(0.01)
    return honest(*arguments)


def _calls(log):
    with Path(log).open("a") as file:
        file.write(f"{os.getpid()}\n")
    return len(Path(log).read_text().split())


def misbehaves(*arguments, log, how, at):
    if _calls(log) == at:
        if how == "hang":
            time.sleep(600)
        if how == "crash":
            os._exit(7)
        if how == "killed":
            os.kill(os.getpid(), signal.SIGKILL)
        if how == "wrong":
            return [1, 2, 3]
    return honest(*arguments)


def slow_and_marked(*arguments, marks):
    """A file with the process's id would be part of the release."""
    Path(marks, str(os.getpid())).mkdir(parents=True, exist_ok=True)
    time.sleep(0.02)
    return honest(*arguments)


def slow(*arguments, log):
    _calls(log)
    time.sleep(0.02)
    return honest(*arguments)


def _blind(domain, rng):
    return pd.DataFrame(rng.integers(2, size=(10, len(domain))), columns=list(domain))


def shows_the_unseen(data, domain, epsilon, delta, rng):
    table = _blind(domain, rng)
    table.loc[0, "A"] = data["A"].max()
    return table


def blind_but_refuses(data, domain, epsilon, delta, rng):
    if not all(data[column].isin(range(size)).all() for column, size in domain.items()):
        raise ValueError("outside the domain")
    return _blind(domain, rng), rng.integers(3, size=1)


def blind_with_the_type_of_b(data, domain, epsilon, delta, rng):
    return _blind(domain, rng).astype(data["B"].dtype)


def adds_a_column(data, domain, epsilon, delta, rng):
    return _blind(domain, rng).assign(total=len(data))


def opendp_counts(data, domain, epsilon, delta, rng):
    """The noise for ε = 1 and δ = 0.01, applied by OpenDP to each count itself."""
    import opendp.prelude as dp

    dp.enable_features("contrib")
    space = dp.vector_domain(dp.atom_domain(T=float)), dp.l2_distance(T=float)
    counts = [float((data[column] == value).sum()) for column, size in domain.items() for value in range(size)]
    return _blind(domain, rng), dp.m.make_gaussian(*space, len(domain) ** 0.5 / 0.45478)(counts)


def laplace_count(data, domain, epsilon, delta, rng):
    return _blind(domain, rng), np.round([data["A"].sum() + rng.laplace(0, 1 / epsilon)], 3)


def middle_row_seen(data, domain, epsilon, delta, rng):
    return _blind(domain, rng), data.iloc[12:13].to_numpy(float).ravel()


def last_column_unclipped(data, domain, epsilon, delta, rng):
    return _blind(domain, rng), np.round([data.iloc[:, -1].sum() + rng.laplace(0, 7 / epsilon)])


def flags_a_count_of_seven(data, domain, epsilon, delta, rng):
    return _blind(domain, rng), [float((data["A"] == 2).sum() >= 7)]


def noise_scale_follows_size(data, domain, epsilon, delta, rng):
    return _blind(domain, rng), [0.25 if len(data) > 3000 else 0.5]


def cell_for_each_value_seen(data, domain, epsilon, delta, rng):
    return _blind(domain, rng), rng.normal(0, 50, data["A"].nunique()).round()


def leaves_children(*arguments, log):
    """One child of its own, and then C code that never returns to Python."""
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    Path(log).write_text(f"{os.getpid()} {child.pid}")
    sum(range(10**15))


def shows_the_largest_and_sometimes_fails(data, domain, epsilon, delta, rng):
    if data["A"].max() >= domain["A"] and rng.random() < 0.2:
        raise ValueError("now and then")
    return _blind(domain, rng), [data["A"].max()]


def refuses_and_often_fails(*arguments):
    if arguments[-1].random() < 0.55:
        raise ValueError("by chance")
    return blind_but_refuses(*arguments)


def copies_and_sometimes_fails(data, domain, epsilon, delta, rng):
    if rng.random() < 0.05:
        raise ValueError("by chance")
    return data


def fails_on_many_equal_rows(data, domain, epsilon, delta, rng):
    if data.value_counts().max() > 640:
        raise OverflowError("too many equal rows")
    return _blind(domain, rng)


def small_noise_unrounded(data, domain, epsilon, delta, rng):
    return _blind(domain, rng), np.array([data["A"].sum() + rng.laplace(0, 0.4 / epsilon)])


def small_noise_rounded(data, domain, epsilon, delta, rng):
    return _blind(domain, rng), np.round([data.to_numpy().sum() + rng.normal(0, 1.2)], 3)
