"""Learned scores. Each runs on one thread and loads its library only when used."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from audit_core.arrays import Array, Floats, Ints
from audit_core.errors import InputError
from audit_core.threads import loaded

_FOLDS = 3
_MOST_RUNS_TO_CHOOSE = 30_000
_CLEAR_SHIFT = 3.5  # standard errors
_NEAR_TIE = 2.0  # in log-likelihood


@dataclass(frozen=True)
class Trained:
    """A fitted classifier: its name for a sentence, and a function that scores inputs by run and feature."""

    name: str
    score: Callable[[Floats], Floats]  # the probability of "member"


def _xgboost() -> Any:
    try:
        return loaded("xgboost")
    except (ImportError, ValueError, OSError) as error:  # XGBoost's own error is a ValueError
        raise InputError("This attack needs XGBoost, which did not load. On macOS, run: brew install libomp") from error


def boosted(inputs: Floats, labels: Array, seed: int, *, depth: int, rate: float, trees: int = 100) -> Trained:
    """Gradient-boosted trees, fitted to `inputs` by run and feature. `labels` may be probabilities.

    XGBoost's own `depth` of 6 and learning `rate` of 0.3 overfit a leak this faint, so the caller must choose both.
    """
    xgboost = _xgboost()
    settings = {"objective": "reg:logistic", "max_depth": depth, "eta": rate, "nthread": 1, "seed": seed}
    booster = xgboost.train(settings, xgboost.DMatrix(inputs, labels.astype(float), nthread=1), trees)
    return Trained("XGBoost", lambda unseen: np.asarray(booster.inplace_predict(unseen), dtype=float))


def forest(inputs: Floats, labels: Array, seed: int) -> Trained:
    """A random forest. Each leaf holds at least 0.5% of the runs, so that it does not fit their noise."""
    model = loaded("sklearn.ensemble").RandomForestClassifier(
        n_estimators=60, min_samples_leaf=0.005, max_samples=min(len(labels), 20_000), random_state=seed
    )
    model.fit(inputs, labels)
    return Trained("a random forest", lambda unseen: model.predict_proba(unseen)[:, 1])


def linear(inputs: Floats, labels: Array, seed: int, *, sparse: bool = False) -> Trained:
    """Logistic regression. The sparse one keeps only the features whose means clearly differ."""
    with np.errstate(invalid="ignore"):  # a feature that these runs never have
        scaler = loaded("sklearn.preprocessing").StandardScaler().fit(inputs.astype(float))
    sometimes_missing = np.isnan(inputs).any(axis=0)

    def standardised(raw: Floats) -> Floats:
        return np.hstack([np.nan_to_num(scaler.transform(raw.astype(float))), np.isnan(raw[:, sometimes_missing])])

    design = standardised(inputs)
    shifts = np.abs((labels - labels.mean()) @ design) / (design.std(axis=0) * labels.std() + 1e-12)
    least_shift = 0.0
    if sparse:
        least_shift = min(_CLEAR_SHIFT * len(labels) ** 0.5, shifts.max())  # the best feature is always kept
    kept = shifts >= least_shift
    with warnings.catch_warnings(action="ignore"):  # an unconverged fit is still a valid attack
        model = loaded("sklearn.linear_model").LogisticRegression(C=0.1).fit(design[:, kept], labels)
    return Trained("a linear model", lambda unseen: model.predict_proba(standardised(unseen)[:, kept])[:, 1])


def linear_on(inputs: Floats, labels: Array, seed: int, *, columns: Ints) -> Trained:
    """Logistic regression on these `columns` alone. Its score still takes inputs with every column."""
    trained = linear(inputs[:, columns], labels, seed)
    return Trained(trained.name, lambda unseen: trained.score(unseen[:, columns]))


def best_by_cross_validation(inputs: Floats, labels: Array, seed: int, likely: Sequence[Ints] = ()) -> Trained:
    """Linear or XGBoost, whichever predicts better within the training runs.

    A linear model on each `likely` set of columns takes part too. It needs fewer runs, so it wins a near tie.
    """
    log_loss = loaded("sklearn.metrics").log_loss
    splitter = loaded("sklearn.model_selection").StratifiedKFold(_FOLDS, shuffle=True, random_state=seed)
    rng = np.random.default_rng(seed)
    folds = [[rng.permutation(rows)[:_MOST_RUNS_TO_CHOOSE] for rows in fold] for fold in splitter.split(inputs, labels)]

    def loss(train: Callable[..., Trained]) -> float:
        scored = ((labels[held], train(inputs[fit], labels[fit], seed).score(inputs[held])) for fit, held in folds)
        return sum(log_loss(*each, labels=[False, True], normalize=False) for each in scored)

    candidates: list[Callable[..., Trained]] = [
        linear,
        partial(linear, sparse=True),
        partial(boosted, depth=3, rate=0.1, trees=60),
    ]
    favoured: list[Callable[..., Trained]] = [partial(linear_on, columns=columns) for columns in likely]

    def handicapped_loss(train: Callable[..., Trained]) -> float:
        head_start = _NEAR_TIE if train in favoured else 0.0
        return loss(train) - head_start

    best = min([*favoured, *candidates], key=handicapped_loss)
    return best(inputs, labels, seed)
