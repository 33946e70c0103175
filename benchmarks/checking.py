"""python -m benchmarks.checking SECTION [--data hmeq.csv] [--python PATH]: print the tables of docs/checking.md."""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtri

from audit_core.arrays import Bools, Floats
from audit_core.game.bounds import one_run
from audit_core.game.bounds.one_run import Sizes
from audit_core.privacy.claims import ADD_REMOVE, REPLACE
from audit_core.privacy.conversions import epsilon_from_mu
from audit_core.questions.check.answer import check, split
from audit_core.questions.check.examples import halves, jittered, noisy_histograms, with_copies
from benchmarks.tables import header, row

Rng = np.random.Generator
Disguise = Callable[[pd.DataFrame, Rng], pd.DataFrame]
Mechanism = Callable[[Bools, float, float, Rng], Floats]
_REPEATS = 5
_PUBLISHED = {1: (1.13, 2.16, 4.89), 2: (2.31, 4.72, 11.00), 4: (4.40, 9.13, 26.36)}

_ANONYMETER = """
import json, logging, sys, warnings
import pandas as pd
from anonymeter.evaluators import InferenceEvaluator, LinkabilityEvaluator, SinglingOutEvaluator
warnings.simplefilter("ignore")
logging.disable()
ori, control, syn = (pd.read_csv(path) for path in sys.argv[1:])
names, tables = list(ori), dict(ori=ori, syn=syn, control=control, n_attacks=2000)
evaluated = [
    SinglingOutEvaluator(**tables | dict(n_attacks=500), max_attempts=100_000, seed=0).evaluate("multivariate"),
    LinkabilityEvaluator(**tables, aux_cols=(names[::2], names[1::2])).evaluate(n_jobs=1),
    InferenceEvaluator(**tables, aux_cols=[n for n in names if n != "JOB"], secret="JOB").evaluate(n_jobs=1),
]
print(json.dumps([[risk.value, *risk.ci] for risk in (each.risk() for each in evaluated)]))
"""
_MEASURED_CHECK = """
import resource, sys, time
from audit_core import check
start = time.process_time()
result = check(*sys.argv[1:], epsilon=1, delta=1e-6)
print(result.verdict, time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
"""


def randomised_response(is_member: Bools, epsilon: float, delta: float, rng: Rng) -> Floats:
    """Each record's membership, told with no slack under add-remove. With chance δ it is told for certain."""
    is_true = rng.random(len(is_member)) < 1 / (1 + math.exp(-epsilon))
    return np.where(rng.random(len(is_member)) < delta, 4.0 * is_member - 2, is_member == is_true)


def halved_response(is_member: Bools, epsilon: float, delta: float, rng: Rng) -> Floats:
    """The same at ε/2 and δ/2, which has no slack in ε under replace."""
    return randomised_response(is_member, epsilon / 2, delta / 2, rng)


def rare_spill(is_member: Bools, epsilon: float, delta: float, rng: Rng) -> Floats:
    """Randomised response that now and then names 50 members at once, each with chance δ: the guesses fail together."""
    scores = randomised_response(is_member, epsilon, 0, rng)
    if rng.random() < delta * is_member.sum() / 50:
        scores[rng.choice(np.flatnonzero(is_member), 50, replace=False)] = 2
    return scores


def coverage() -> None:
    """How often the bound lies above the true ε = 1, on mechanisms that spend all of it."""
    header("Mechanism", "Relation", "In, out", "δ", "Median bound", "90% bound too high", "One test at 10%", "Accused")
    rng, trials = np.random.default_rng(0), 1000
    cases: list[tuple[Mechanism, str, Sizes, float]] = [
        (randomised_response, ADD_REMOVE, Sizes(1000, 1000), 0),
        (randomised_response, ADD_REMOVE, Sizes(1800, 200), 1e-6),
        (randomised_response, ADD_REMOVE, Sizes(200, 1800), 1e-3),
        (rare_spill, ADD_REMOVE, Sizes(1000, 1000), 1e-3),
        (halved_response, REPLACE, Sizes(1000, 1000), 0),
        (halved_response, REPLACE, Sizes(1800, 200), 1e-6),
    ]
    for mechanism, relation, sizes, delta in cases:
        total, bounds, counts = sizes.members + sizes.others, [], np.zeros(3)
        for trial in range(trials):
            is_member = rng.permutation(total) < sizes.members
            scores = mechanism(is_member, 1, delta, rng)
            ranked = is_member[np.argsort(-scores, kind="stable")]
            count = min(sizes.members, total // 2 if relation == REPLACE else total // 5)
            plans = (
                one_run.guesses_of(ranked, delta, 0.1),
                [one_run.Guesses(count, int(ranked[:count].sum()), 0.1)],
                one_run.guesses_of(ranked, delta, 0.001),
            )
            counts += [any(one_run.refutes_budget(sizes, test, 1, delta, relation) for test in plan) for plan in plans]
            if trial < 21:
                bounds.append(one_run.epsilon_lower_bound(sizes, plans[0], delta=delta, relation=relation))
        setting = (mechanism.__name__.replace("_", " "), relation, f"{sizes.members}, {sizes.others}", f"{delta:g}")
        row(*setting, f"{np.median(bounds):.2f}", *(f"{count / trials:.2%}" for count in counts))


def reference() -> None:
    """The published setting: 10,000 scores on each side at the normal quantiles, 95% and δ = 1e-6."""
    header("μ", "True ε", "Steinke", "Coins", "Fixed", "Mahloujifar", "Coins", "Fixed", "Fixed, replace")
    quantiles = ndtri((np.arange(10_000) + 0.5) / 10_000)
    coins, fixed = Sizes(10_000, 10_000, by_coins=True), Sizes(10_000, 10_000)
    for mu, (steinke, mahloujifar, truth) in _PUBLISHED.items():
        ranked = np.argsort(-np.append(quantiles + mu, quantiles)) < 10_000
        tests, for_curves = (one_run.guesses_of(ranked, delta, 0.05) for delta in (1e-6, 0))
        free = [one_run.epsilon_lower_bound(sizes, tests, delta=1e-6, relation=ADD_REMOVE) for sizes in (coins, fixed)]
        gaussian = [
            epsilon_from_mu(mu=one_run.mu_lower_bound(sizes, for_curves, relation=relation), delta=1e-6)
            for sizes, relation in ((coins, ADD_REMOVE), (fixed, ADD_REMOVE), (fixed, REPLACE))
        ]
        row(mu, *(f"{figure:.2f}" for figure in (truth, steinke, *free, mahloujifar, *gaussian)))


def _two_digits(table: pd.DataFrame, _: Rng) -> pd.DataFrame:
    return table.assign(**table.select_dtypes("number").map(lambda number: float(f"{number:.2g}")))


def _upper_case(table: pd.DataFrame, _: Rng) -> pd.DataFrame:
    return table.assign(**{name: values.str.upper() for name, values in table.select_dtypes(object).items()})


DISGUISES: dict[str, Disguise] = {
    "exact": lambda table, _: table,
    "upper case": _upper_case,
    "rounded to two digits": _two_digits,
    "jitter of 1% of a deviation": lambda table, rng: jittered(table, 0.01, rng),
    "jitter of 5%": lambda table, rng: jittered(table, 0.05, rng),
    "jitter of 10%": lambda table, rng: jittered(table, 0.1, rng),
}


def leaky_tables(table: pd.DataFrame, share: float, disguise: Disguise, seed: int) -> list[pd.DataFrame]:
    """Synthetic table, training table and holdout, from a correct generator to which copies were added."""
    rng = np.random.default_rng(seed)
    training, holdout = halves(table, rng)
    synthetic = noisy_histograms(training, table, 1.0, len(training), rng)
    copies = disguise(training, rng)[: round(share * len(training))]
    return [with_copies(synthetic, copies, rng), training, holdout]


def _caught(table: pd.DataFrame, share: float, disguise: Disguise) -> str:
    results = [check(*leaky_tables(table, share, disguise, seed), epsilon=1, delta=1e-6) for seed in range(_REPEATS)]
    bound = np.median([result.epsilon_emp or 0 for result in results])
    return f"{sum(result.verdict == 'violation' for result in results)} of {_REPEATS} (ε_emp {bound:.2f})"


def disguises(table: pd.DataFrame) -> None:
    """Violations when 5% of the training rows are copied."""
    header("Copies", "Violations")
    for name, disguise in DISGUISES.items():
        row(name, _caught(table, 0.05, disguise))


def _anonymeter(tables: list[pd.DataFrame], python: str) -> list[str]:
    synthetic, training, holdout = tables
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.csv") for number in range(3)]
        for table, path in zip((training, holdout, synthetic), paths, strict=True):
            table.to_csv(path, index=False)
        output = subprocess.run([python, "-c", _ANONYMETER, *paths], check=True, stdout=subprocess.PIPE).stdout
    return [f"{value:.3f} ({low:.3f} to {high:.3f})" for value, low, high in json.loads(output)]


def smallest(table: pd.DataFrame, python: str | None) -> None:
    """Violations by the share of exact copies. `python` has anonymeter, which gets the first split of each share."""
    header("Copied", "Violations", *(("Singling out", "Linkability", "Inference") if python else ()))
    for share in (0, 0.02, 0.025, 0.03, 0.05):
        theirs = _anonymeter(leaky_tables(table, share, DISGUISES["exact"], 0), python) if python else []
        row(f"{share:.1%}", _caught(table, share, DISGUISES["exact"]), *theirs)


def honest(table: pd.DataFrame) -> None:
    """The verdicts on a correct generator over 200 splits."""
    results = [check(*leaky_tables(table, 0, DISGUISES["exact"], seed), epsilon=1, delta=1e-6) for seed in range(200)]
    print(pd.Series([result.verdict for result in results]).value_counts().to_dict())
    print(f"The largest ε_emp is {max(result.epsilon_emp or 0 for result in results):.2f}.")


def planted(table: pd.DataFrame) -> None:
    """A generator that adds its noise correctly, but reads its labels and bins from the training table."""
    header("Planted", "Violations", "Median ε_emp")
    for plant in (0, 300, 1000):
        results = []
        for seed in range(_REPEATS):
            made, rng = split(table, plant=plant, seed=seed), np.random.default_rng([seed, 1])
            synthetic = noisy_histograms(made.training, made.training, 1.0, len(made.training), rng)
            results.append(check(synthetic, made.training, made.holdout, epsilon=1, delta=1e-6))
        caught = sum(result.verdict == "violation" for result in results)
        row(plant, f"{caught} of {_REPEATS}", f"{np.median([result.epsilon_emp or 0 for result in results]):.2f}")


def _wide_table(rows: int, rng: Rng) -> pd.DataFrame:
    labels = np.array([f"label {letter}" for letter in "abcdefghijkl"], dtype=object)
    columns = {f"amount {at}": rng.lognormal(8, 1, rows).round(2) for at in range(25)}
    columns |= {f"count {at}": np.where(rng.random(rows) < 0.05, np.nan, rng.poisson(5, rows)) for at in range(10)}
    return pd.DataFrame(columns | {f"kind {at}": rng.choice(labels, rows) for at in range(15)})


def scaling() -> None:
    """Processor time and peak memory, from three CSV files of 50 columns with 5% jittered copies."""
    header("Rows in each file", "Verdict", "Seconds", "Peak MB")
    rng = np.random.default_rng(0)
    for rows in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, f"{name}.csv") for name in ("synthetic", "training", "holdout")]
            training = _wide_table(rows, rng)
            copies = jittered(training[: rows // 20], 0.01, rng).round(2)
            with_copies(_wide_table(rows, rng), copies, rng).to_csv(paths[0], index=False)
            training.to_csv(paths[1], index=False)
            _wide_table(rows, rng).to_csv(paths[2], index=False)
            output = subprocess.check_output([sys.executable, "-c", _MEASURED_CHECK, *paths], text=True)
        verdict, seconds, megabytes = output.split()
        row(f"{rows:,}", verdict, f"{float(seconds):.1f}", f"{float(megabytes):.0f}")


def main() -> None:
    """Run the sections that the command line names."""
    alone = {"reference": reference, "coverage": coverage, "scaling": scaling}
    on_a_table: dict[str, Callable[[pd.DataFrame], None]] = {
        "disguises": disguises,
        "smallest": lambda table: smallest(table, arguments.python),
        "honest": honest,
        "planted": planted,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="+", choices=[*alone, *on_a_table])
    parser.add_argument("--data", default="../shared/data/hmeq.csv", help="the table to split")
    parser.add_argument("--python", help="an interpreter that has anonymeter")
    arguments = parser.parse_args()
    for name in arguments.sections:
        print(f"\n## {name}", flush=True)
        if name in alone:
            alone[name]()
        else:
            on_a_table[name](pd.read_csv(arguments.data))


if __name__ == "__main__":
    main()
