"""One whole dpmm fit for each run: adaptive graphs, pipelines and everything on `dpmm-stock`."""

import logging
import warnings
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from audit_core.arrays import Floats
from audit_core.generators.dpmm_adapter import construct, shortcuts
from audit_core.generators.releases import Release, clique_label
from audit_core.scenario import Scenario


class WholeFit:
    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._is_pipeline = scenario.interface == "pipeline"
        as_frame = construct.raw_table if self._is_pipeline else construct.coded_table
        self._tables = [as_frame(scenario.tables, member) for member in (0, 1)]
        self._counted: dict[int, Any] = {}
        logging.getLogger("dpmm").setLevel(logging.ERROR)  # or it would repeat each warning for every run

    def release(self, member: int, count: int, rng: np.random.Generator) -> list[Release]:
        with warnings.catch_warnings(action="ignore"):
            return [self._run(member, np.random.RandomState(rng.integers(2**32, size=4))) for _ in range(count)]

    def _run(self, member: int, state: np.random.RandomState) -> Release:
        scenario = self._scenario
        stock = scenario.engine == "dpmm-stock"
        subject = construct.construct(scenario) if stock else shortcuts.constructed_once(scenario)
        mechanism = (subject.gen if self._is_pipeline else subject).generator
        if not stock:
            shortcuts.cut_short(mechanism, lambda table, domain: self._dataset(member, table, domain))
        try:
            synthetic = self._fit_and_generate(subject, self._tables[member].copy(), state)
        except Exception as error:  # whatever dpmm raises is an outcome of the run
            return Release(error=type(error).__name__, message=str(error))
        return self._observe(subject, mechanism, synthetic)

    def _dataset(self, member: int, table: pd.DataFrame, domain: Any) -> Any:
        if self._is_pipeline or member not in self._counted:  # a pipeline bins anew in every run
            self._counted[member] = shortcuts.CountedOnce(table, domain)
        return self._counted[member]

    def _fit_and_generate(self, subject: Any, table: pd.DataFrame, state: np.random.RandomState) -> pd.DataFrame:
        scenario = self._scenario
        if self._is_pipeline:
            domain = construct.raw_domain(scenario.tables) if scenario.domain == "given" else None
            subject.fit(table, domain=domain, random_state=state)
            return subject.generate(scenario.synthetic_rows, random_state=state)
        subject.set_random_state(state)
        construct.prepare(subject, scenario)
        subject.fit(table)
        return subject.generate(scenario.synthetic_rows)

    def _observe(self, subject: Any, mechanism: Any, synthetic: pd.DataFrame) -> Release:
        domain = mechanism.model.domain
        model = {f"bins or levels of {column}": np.array([domain[column]], dtype=float) for column in domain.attrs}
        if self._is_pipeline:
            model |= {f"bin edges of {c}": np.array(b.bins, dtype=float) for c, b in subject.proc.binners.items()}
        measured, seen = {}, Counter[str]()
        for _, noisy, _, clique in mechanism.measures:
            columns = domain.canonical(clique)
            seen[label := clique_label(columns)] += 1
            values = np.reshape(noisy, [domain[c] for c in clique]).transpose([clique.index(c) for c in columns])
            measured[label if seen[label] == 1 else f"{label}#{seen[label]}:"] = values
        selected = [domain.canonical(clique) for clique in mechanism.cliques if len(clique) > 1]
        adaptive = self._scenario.graph == "adaptive"
        return Release(
            rows={column: values.to_numpy() for column, values in synthetic.items()},
            types={column: str(kind) for column, kind in synthetic.dtypes.items()},
            graph=tuple(map(clique_label, selected)) if adaptive else (),
            model=model,
            measured=measured,
            log_likelihood_ratio=self._log_likelihood_ratio(mechanism) if adaptive else None,
        )

    def _log_likelihood_ratio(self, mechanism: Any) -> float | None:
        """Of the measurements alone, by the σ that dpmm reports. That is off by one factor at most."""
        scenario, tables = self._scenario, self._scenario.tables
        in_domain = all(0 <= value < size for value, size in zip(tables.target, tables.sizes, strict=True))
        if self._is_pipeline or scenario.domain != "given" or scenario.generator == "privbayes" or not in_domain:
            return None
        codes = dict(zip(tables.columns, tables.table(1).T, strict=True))  # the target is the last row
        if mechanism.compress:
            for column, kept in mechanism.compressor.supports.items():
                codes[column] = np.where(kept, np.cumsum(kept) - 1, kept.sum())[codes[column]]
        total = 0.0
        for query, noisy, sigma, clique in mechanism.measures:
            shape = [mechanism.model.domain[column] for column in clique]
            cells = np.ravel_multi_index(tuple(codes[column] for column in clique), shape)
            outs: Floats = query @ np.bincount(cells[:-1], minlength=noisy.size).astype(float)
            shift: Floats = query @ np.bincount(cells[-1:], minlength=noisy.size).astype(float)
            total += float(shift @ (noisy - outs - shift / 2)) / sigma**2
        return total
