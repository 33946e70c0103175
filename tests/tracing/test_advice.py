"""Each finding names the line to change, and the change that it advises gives a pass."""

import textwrap

import pytest

from audit_core import trace
from audit_core.questions.trace.words import UNBOUNDED_REMEDY
from audit_core.tracer.ledger import Standing, Symptom

SCHEMA = {"job": {"labels": ["a", "b", "c"]}}
HEAD = """
import multiprocessing, pickle, threading, time
import numpy as np
import pandas as pd

LABELS, kept = ["a", "b", "c"], {}

def counts_of(table):
    return table["job"].value_counts().reindex(LABELS, fill_value=0).to_numpy()

def fit(table, rng, folder):
    counts, rows, more = counts_of(table), 5, 0
"""
TAIL = """
    return pd.DataFrame({"job": ["a"] * rows}), np.r_[noisy, more]
"""
NOISY = "noisy = counts + rng.laplace(0, 1, 3)"
# By symptom: the lines before the named one, that line, the lines after it, and the line as the advice changes it.
CASES = {
    Symptom.OVERSPENT: ("", "noisy = counts + rng.laplace(0, 0.9, 3)", "", NOISY),
    Symptom.SCALE: ("", "noisy = counts + rng.laplace(0, 1 + counts.sum() / 100, 3)", "", NOISY),
    Symptom.SHAPE: ("", "noisy = counts[counts > 0] + rng.laplace(0, 1, (counts > 0).sum())", "", NOISY),
    Symptom.PARAMETERS: (NOISY, "more = rng.poisson(counts.sum())", "", "more = rng.poisson(abs(noisy.sum()))"),
    Symptom.BRANCH: (NOISY, "if counts.sum() % 2:", "    more = rng.random()", "if noisy.sum() > 9:"),
    Symptom.EXCEPTION: (NOISY, "assert counts.sum() % 2", "", "pass"),
    Symptom.ROW_COUNT: (
        NOISY,
        'return pd.DataFrame({"job": rng.choice(LABELS, len(table))}), noisy',
        "",
        'return pd.DataFrame({"job": rng.choice(LABELS, round(abs(noisy.sum())))}), noisy',
    ),
    Symptom.RELEASE: (
        NOISY,
        'return pd.DataFrame({"total": [counts.sum()]})',
        "",
        'return pd.DataFrame({"total": [noisy.sum()]})',
    ),
    Symptom.FILE: (NOISY, 'np.save(folder / "model.npy", counts)', "", 'np.save(folder / "model.npy", noisy)'),
    Symptom.SAMPLING_WEIGHTS: (
        "noisy = []",
        "more = rng.choice(3, 500, p=(weights := counts + 1) / weights.sum())",
        "",
        "more = rng.choice(3, 500, p=(weights := abs(counts + rng.laplace(0, 1, 3))) / weights.sum())",
    ),
    Symptom.REUSED_NOISE: (
        "twin = pickle.loads(pickle.dumps(rng)); noisy = counts + rng.laplace(0, 2, 3)",
        "more = 2 * counts + twin.laplace(0, 4, 3)",
        "",
        "more = 2 * counts + rng.laplace(0, 4, 3)",
    ),
    Symptom.EXPOSED_NOISE: (
        "",
        "more = noise = rng.laplace(0, 1, 3)",
        "noisy = counts + noise",
        "noise = rng.laplace(0, 1, 3)",
    ),
    Symptom.DEPENDENT_NOISE: (
        "",
        "noise = rng.laplace(0, 1, 3); noise.sort()",
        "noisy = counts + noise",
        "noise = rng.laplace(0, 1, 3)",
    ),
    Symptom.FIXED_SEED: ("", "rng = np.random.default_rng(2**70)", NOISY, "rng = np.random.default_rng()"),
    Symptom.GUESSABLE_SEED: (
        "",
        "rng = np.random.default_rng(rng.integers(999))",
        NOISY,
        "rng = np.random.default_rng()",
    ),
    Symptom.SAVED_GENERATOR: (
        NOISY,
        '(folder / "model").write_bytes(pickle.dumps((noisy, rng)))',
        "",
        '(folder / "model").write_bytes(pickle.dumps(noisy))',
    ),
    Symptom.KEPT_STATE: ("", 'noisy = kept.setdefault("counts", counts) + rng.laplace(0, 1, 3)', "", NOISY),
    Symptom.DEAR_PATH: ("", "noisy = counts + rng.laplace(0, 0.1 if rng.random() < 1e-4 else 1, 3)", "", NOISY),
    Symptom.UNFOLLOWED_NOISE: ("", "noisy = counts + rng.standard_cauchy(3)", "", NOISY),
    Symptom.THREAD: (
        NOISY,
        "worker = threading.Thread(target=lambda: rng.random()); worker.start(); worker.join()",
        "",
        "rng.random()",
    ),
    Symptom.CHILD_PROCESS: (
        NOISY,
        'with multiprocessing.get_context("spawn").Pool(1) as pool: more = pool.apply(abs, [1])',
        "",
        "more = abs(1)",
    ),
    Symptom.CONTROL_FAILED: (
        NOISY,
        'return pd.DataFrame({"at": [time.time_ns()]}), noisy',
        "",
        'return pd.DataFrame({"at": [0]}), noisy',
    ),
    Symptom.UNREADABLE: (
        NOISY,
        'return pd.DataFrame({"job": [object()]}), noisy',
        "",
        'return pd.DataFrame({"job": ["a"]}), noisy',
    ),
}
IN_THE_GATE = (Symptom.OVERSPENT, Symptom.FIXED_SEED)


def traced(file, before, line, after, symptom):
    above = HEAD + "    " + before + "\n"
    file.write_text(above + textwrap.indent(f"{line}\n{after}", "    ") + TAIL)
    pair = "unseen" if symptom in (Symptom.SHAPE, Symptom.SAMPLING_WEIGHTS) else "ordinary"
    result = trace(synthesizer=f"{file}:fit", schema=SCHEMA, delta=0, pair=pair, runs=0, jobs=1)
    return result, f"{file.name}:{above.count(chr(10)) + 1}"


@pytest.mark.parametrize(
    "symptom", [each if each in IN_THE_GATE else pytest.param(each, marks=pytest.mark.long) for each in CASES]
)
def test_the_advised_change_to_the_named_line_gives_a_pass(symptom, tmp_path):
    before, fault, after, cure = CASES[symptom]
    faulty, place = traced(tmp_path / "faulty.py", before, fault, after, symptom)
    first = next(each for each in faulty.findings if each.standing is not Standing.NOTE)
    assert first.kind == symptom and first.where[0].endswith(place)
    assert traced(tmp_path / "cured.py", before, cure, after, symptom)[0].verdict == "none-found"


@pytest.mark.long
@pytest.mark.parametrize(
    "noise", ["rng.laplace(0, {})", "rng.normal(0, {}, 3)", "rng.laplace(0, {0}, 3).clip(-8 * {0}, 8 * {0})"]
)
def test_more_noise_is_not_advised_where_it_would_not_help(noise, tmp_path):
    for scale in (1, 5):
        line = f"noisy = counts + {noise.format(scale)}"
        result, _ = traced(tmp_path / f"scale_{scale}.py", "", line, "", Symptom.OVERSPENT)
        assert result.verdict == "overspent" and result.findings[0].remedy == UNBOUNDED_REMEDY
