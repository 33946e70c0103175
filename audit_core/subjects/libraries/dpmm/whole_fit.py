"""One whole dpmm fit for each run: adaptive graphs, pipelines and everything on `dpmm-stock`."""

import logging
import threading
import traceback
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import pandas as pd

from audit_core.arrays import Floats
from audit_core.subjects.libraries.dpmm import Dpmm, construct, shortcuts
from audit_core.subjects.libraries.dpmm.converged import Fits, in_order
from audit_core.subjects.libraries.dpmm.steps import Steps
from audit_core.subjects.marginals import inference
from audit_core.subjects.releases import SELECTED, Halt, Release, clique_label
from audit_core.subjects.saving import saved_files, scratch_folder
from audit_core.tables.pair import Pair
from audit_core.tables.schema import seconds_of

_MOST_CELLS = 300  # of a run's measurements; past that, only the first marginals and their likelihood ratio are kept


@contextmanager
def _unrepeated_warnings() -> Iterator[None]:
    """dpmm would repeat each warning for every run. Only this thread is muted, and only while it plays."""
    thread = threading.get_ident()

    def from_elsewhere(record: logging.LogRecord) -> bool:
        return threading.get_ident() != thread

    logging.getLogger("dpmm").addFilter(from_elsewhere)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.getLogger("dpmm").removeFilter(from_elsewhere)


class WholeFit:
    def __init__(self, subject: Dpmm, pair: Pair) -> None:
        self._subject, self._pair = subject, pair
        self._tables = [construct.pipeline_table(pair, m) if subject.is_pipeline else pair.table(m) for m in (0, 1)]
        self._counted: dict[int, Any] = {}

    def release(self, member: int, count: int, rng: np.random.Generator) -> list[Release]:
        with _unrepeated_warnings():
            return [self._run(member, np.random.RandomState(rng.integers(2**32, size=4))) for _ in range(count)]

    def _run(self, member: int, state: np.random.RandomState) -> Release:
        subject, fits = self._subject, Fits()
        fitted = construct.construct(subject) if subject.stock else shortcuts.constructed_once(subject)
        mechanism = (fitted.gen if subject.is_pipeline else fitted).generator
        if not subject.stock:
            shortcuts.speed_up(mechanism, fits, lambda table, domain: self._dataset(member, table, domain))
        try:
            synthetic = self._fit_and_generate(fitted, self._tables[member].copy(), state)
        except Exception as error:  # whatever dpmm raises is an outcome of the run
            if any(frame.f_globals is vars(inference) for frame, _ in traceback.walk_tb(error.__traceback__)):
                raise Halt(f"Our own inference failed ({type(error).__name__}). Use the engine dpmm-stock.") from error
            return Release(error=type(error).__name__, message=str(error), raised_at="dpmm")
        files: dict[str, bytes] = {}
        if subject.stores:
            with scratch_folder() as folder:
                fitted.store(folder)
                files = saved_files(folder)
        return Release(
            rows=[(name, values.to_numpy()) for name, values in synthetic.items()],
            types=list(map(str, synthetic.dtypes)),
            model=self._model(fitted, mechanism),
            measured=_measured(mechanism),
            derived=self._derived(fitted, mechanism, fits) if subject.graph == "adaptive" else {},
            files=files,
        )

    def _dataset(self, member: int, table: pd.DataFrame, domain: Any) -> Any:
        if self._subject.is_pipeline or member not in self._counted:  # a pipeline bins anew in every run
            self._counted[member] = shortcuts.CountedOnce(table, domain)
        return self._counted[member]

    def _fit_and_generate(self, fitted: Any, table: pd.DataFrame, state: np.random.RandomState) -> pd.DataFrame:
        subject = self._subject
        if subject.is_pipeline:
            domain = construct.pipeline_domain(self._pair.schema) if subject.domain == "given" else None
            fitted.fit(table, domain=domain, random_state=state)
            return fitted.generate(subject.synthetic_rows, random_state=state)
        fitted.set_random_state(state)
        construct.prepare(fitted, subject, self._pair)
        fitted.fit(table)
        return fitted.generate(subject.synthetic_rows)

    def _model(self, fitted: Any, mechanism: Any) -> dict[str, Floats]:
        if self._subject.graph == "fixed":
            return {}
        domain = mechanism.model.domain
        model = {f"bins or levels of {column}": np.array([domain[column]], dtype=float) for column in domain.attrs}
        for column, binner in fitted.proc.binners.items() if self._subject.is_pipeline else ():
            is_date = binner.dtype.kind == "M"
            model[f"bin edges of {column}"] = seconds_of(binner.bins) if is_date else np.array(binner.bins, dtype=float)
        return model

    def _derived(self, fitted: Any, mechanism: Any, fits: Fits) -> dict[str, float]:
        subject, domain = self._subject, mechanism.model.domain
        later = mechanism.cliques if subject.generator == "privbayes" else mechanism.cliques[len(domain.attrs) :]
        selected = Counter(SELECTED + clique_label(domain.canonical(clique)) for clique in later)
        if subject.generator == "privbayes" or subject.domain != "given" or self._pair.outside_domain:
            return dict(selected)
        # The bins are part of the model, so an attacker can encode both tables with them, unless one does not fit.
        with suppress(ValueError, IndexError):
            steps = Steps(
                mechanism, [fitted.proc.transform(t) if subject.is_pipeline else t for t in self._tables], fits
            )
            steps.of_aim() if subject.generator == "aim" else steps.of_mst()
            return dict(selected) | {name: float(values[0]) for name, values in steps.ledger.entries.items()}
        return dict(selected)


def _measured(mechanism: Any) -> dict[str, Floats]:
    domain, measured, seen = mechanism.model.domain, {}, Counter[str]()
    wide = np.sum(np.square(domain.shape)) > _MOST_CELLS and len(domain.attrs) > 3
    for _, noisy, sigma, clique in mechanism.measures[: len(domain.attrs) if wide else None]:
        columns, values, _ = in_order((None, noisy, sigma, clique), domain)
        seen[label := clique_label(columns)] += 1
        measured[label if seen[label] == 1 else f"{label}#{seen[label]}:"] = values
    return measured
