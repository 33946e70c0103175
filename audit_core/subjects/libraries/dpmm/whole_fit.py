"""A whole fit of dpmm as a Release: adaptive graphs, pipelines and everything on `dpmm-stock`."""

import logging
import threading
import traceback
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from audit_core.arrays import Floats
from audit_core.subjects.libraries.dpmm import constructors, savings
from audit_core.subjects.libraries.dpmm.fit import DpmmFit, fit_once
from audit_core.subjects.libraries.dpmm.settings import DpmmSettings
from audit_core.subjects.libraries.dpmm.steps import Steps
from audit_core.subjects.marginals import inference, junction
from audit_core.subjects.releases import LEVELS_OF, SELECTED, Halt, Release, clique_label
from audit_core.subjects.saved_files import saved_files
from audit_core.tables.pair import Pair
from audit_core.tables.schema import seconds_of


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
    """Fits dpmm once for each run, and reads all that the fitted objects hold."""

    def __init__(self, subject: DpmmSettings, pair: Pair) -> None:
        self._subject, self._pair = subject, pair
        self._tables = [pair.table(member) for member in (0, 1)]
        self._counted: dict[int, Any] = {}

    def release(self, member: int, count: int, rng: np.random.Generator) -> list[Release]:
        """As `Player.release`."""
        with _unrepeated_warnings():
            return [self._run(member, rng) for _ in range(count)]

    def _run(self, member: int, rng: np.random.Generator) -> Release:
        subject = self._subject
        try:
            fit = fit_once(subject, self._pair.schema, self._tables[member], rng, partial(self._dataset, member))
        except Exception as error:  # whatever dpmm raises is an outcome of the run
            modules = (frame.f_globals.get("__name__") for frame, _ in traceback.walk_tb(error.__traceback__))
            if {inference.__name__, junction.__name__} & set(modules):
                raise Halt(f"Our own inference failed ({type(error).__name__}). Use the engine dpmm-stock.") from error
            return Release(error=type(error).__name__, message=str(error), raised_at="dpmm")
        rows, types = [(name, values.to_numpy()) for name, values in fit.rows.items()], list(map(str, fit.rows.dtypes))
        if subject.encodes:
            return Release(rows=rows, types=types)
        if subject.graph == "fixed":
            return Release(rows=rows, types=types, measured=fit.measured())
        return Release(
            rows=rows,
            types=types,
            model=self._model(fit),
            measured=fit.measured(),
            derived=self._selected(fit) | self._steps(fit),
            files=_stored(fit.fitted) if subject.stores else {},
        )

    def _dataset(self, member: int, table: pd.DataFrame, domain: Any) -> Any:
        if self._subject.is_pipeline or member not in self._counted:  # a pipeline bins anew in every run
            self._counted[member] = savings.CountedOnce(table, domain)
        return self._counted[member]

    def _model(self, fit: DpmmFit) -> dict[str, Floats]:
        domain = fit.mechanism.model.domain
        model = {f"{LEVELS_OF}{column}": np.array([domain[column]], dtype=float) for column in domain.attrs}
        if self._subject.is_pipeline:
            for column, binner in fit.fitted.proc.binners.items():
                edges = seconds_of(binner.bins) if binner.dtype.kind == "M" else np.array(binner.bins, dtype=float)
                model[f"bin edges of {column}"] = edges
        return model

    def _selected(self, fit: DpmmFit) -> dict[str, float]:
        domain, cliques = fit.mechanism.model.domain, fit.mechanism.cliques
        if self._subject.generator != "privbayes":  # the others first measure every column, without selecting it
            cliques = cliques[len(domain.attrs) :]
        return dict(Counter(SELECTED + clique_label(domain.canonical(clique)) for clique in cliques))

    def _steps(self, fit: DpmmFit) -> dict[str, float]:
        """What each step spent and revealed, where an attacker who knows both tables can work that out."""
        subject, tables = self._subject, self._tables
        if subject.generator == "privbayes" or subject.domain != "given" or self._pair.outside_domain:
            return {}
        # The bins are part of the model, so an attacker can encode both tables with them, unless one does not fit.
        with suppress(ValueError, IndexError):
            if subject.is_pipeline:
                schema = self._pair.schema
                tables = [fit.fitted.proc.transform(constructors.pipeline_table(table, schema)) for table in tables]
            steps = Steps(fit.mechanism, tables, fit.fits)
            if subject.generator == "aim":
                steps.of_aim()
            else:
                steps.of_mst()
            return {name: float(values[0]) for name, values in steps.ledger.entries.items()}
        return {}


def _stored(pipeline: Any) -> dict[str, bytes]:
    with TemporaryDirectory(prefix="tight-audit-", ignore_cleanup_errors=True) as folder:
        pipeline.store(Path(folder))
        return saved_files(Path(folder))
