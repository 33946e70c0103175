"""Features of synthetic rows: each column's values, their likeness and nearness to the target, and their order."""

import numpy as np

from audit_core.arrays import Array, Bools, Floats
from audit_core.game.observe.counts import Named, cell_counts, has_few_cells, likeness_counts
from audit_core.game.scenario import Scenario
from audit_core.subjects.marginals.sampler import count_by_run
from audit_core.tables.schema import CATEGORY

_BINS = 8
_MOST_LEVELS = 12
_LEAST_DISTANCE = 1e-12


def finest_bit(values: Floats) -> Floats:
    """The k for which each value is an odd multiple of 2^k; NaN for zero, infinity and NaN."""
    usable = np.isfinite(values) & (values != 0)
    mantissa, exponent = np.frexp(np.where(usable, values, 1.0))
    digits = (np.abs(mantissa) * 2.0**53).astype(np.int64)
    return np.where(usable, exponent - 53 + np.log2(digits & -digits), np.nan)


def checksum(values: Floats) -> Floats:
    """Of each run's values, in their order."""
    bits = np.ascontiguousarray(values, dtype=float).reshape(len(values), -1).view(np.uint64)
    mixed = (bits ^ bits >> np.uint64(31)) * (
        np.arange(1, 2 * bits.shape[1], 2, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    )
    return ((mixed ^ mixed >> np.uint64(29)).sum(axis=1) >> np.uint64(16)).astype(float)


def bin_edges(values: Floats) -> Floats:
    """Between real values, so that a little jitter leaves a value in its bin."""
    present = np.sort(values[~np.isnan(values)])
    distinct = np.unique(present)
    if len(distinct) < 2:
        return np.empty(0)
    tops = np.concatenate([distinct[[0, -2]], present[np.arange(1, _BINS) * len(present) // _BINS]])
    below = np.unique(np.minimum(np.searchsorted(distinct, tops), len(distinct) - 2))
    return distinct[below] / 2 + distinct[below + 1] / 2


def _same(first: Array, second: Array) -> Bools:
    return (first == second) | (np.isnan(first) & np.isnan(second))


class RowObserver:
    """It knows both tables, as the attacker does, and is never told which one a release came from."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._pair = scenario, scenario.pair
        pair = scenario.pair
        self._amounts = [at for at, column in enumerate(pair.schema) if column.kind != CATEGORY]
        self._people = {"target": pair.target} | ({"substitute": np.array(pair.substitute)} if pair.substitute else {})
        known = np.vstack([pair.rows, *self._people.values()])
        self.edges = {at: bin_edges(known[:, at]) for at in self._amounts}
        self._real = {at: np.sort(known[~np.isnan(known[:, at]), at]) for at in self._amounts}

    def features(self, values: Floats) -> Named:
        """`values` by run, column and row."""
        yield "rows", np.full(len(values), values.shape[2])
        if not values.shape[2]:
            return
        schema, levels = self._pair.schema, self._levels(values)
        alike = _same(levels, self._levels(self._pair.target[np.newaxis, :, np.newaxis]))
        low, high = np.array([column.span for column in schema]).T[:, :, np.newaxis]
        judged = np.where(np.isin(np.arange(len(schema)), self._amounts)[:, np.newaxis], values, levels)
        may_lack = np.array([[column.missing] for column in schema])
        valid = (((judged >= low) & (judged <= high)) | (np.isnan(values) & may_lack)).all(axis=1)
        yield "rows_outside_domain", np.sum(~valid, axis=1)
        if has_few_cells(schema):
            whole = valid & ~np.isnan(values).any(axis=1)
            yield from cell_counts(np.where(whole[:, np.newaxis], levels, 0).astype(int), schema.sizes, whole)
        else:
            yield from self._level_counts(levels)
        yield from likeness_counts(alike, self._scenario)
        yield "like_target_overall", alike.sum(axis=(1, 2))
        yield from self._of_columns(values)
        yield from self._nearness(values, levels)
        yield from self._order(levels, alike)

    def _levels(self, values: Floats) -> Floats:
        """The nearest label, or the bin of a number or date."""
        levels = np.rint(values)
        for at, edges in self.edges.items():
            levels[:, at] = np.where(np.isnan(values[:, at]), np.nan, np.searchsorted(edges, values[:, at]))
        return levels

    def _level_counts(self, levels: Floats) -> Named:
        for at, column in enumerate(self._pair.schema):
            size = min(len(self.edges[at]) + 1 if at in self.edges else len(column.labels), _MOST_LEVELS)
            codes = np.where((levels[:, at] >= 0) & (levels[:, at] < size), levels[:, at], size).astype(int)
            for level, counts in enumerate(count_by_run(codes, size + 1).T[:size]):
                yield f"level_{level} of {column.name}", counts

    def _of_columns(self, values: Floats) -> Named:
        ordered, missing = np.sort(values, axis=2), np.isnan(values).sum(axis=2)  # NaN last
        distinct = (missing < values.shape[2]) + (ordered[..., 1:] > ordered[..., :-1]).sum(axis=2)
        finite = np.clip(np.nan_to_num(values), -1e100, 1e100)
        statistics = {
            "missing_in": missing,
            "constant_in": (distinct == 1) & (missing == 0),
            "distinct_in": distinct,
            "largest_in": np.fmax.reduce(values, axis=2),
            "smallest_in": ordered[..., 0],
            "sum_of": finite.sum(axis=2),
            "spread_of": finite.std(axis=2),
        }
        fractional = (finite != np.rint(finite)).any(axis=2)
        for at, name in enumerate(self._pair.schema.names):
            yield from ((f"{key}_{name}", each[:, at]) for key, each in statistics.items())
            if fractional[:, at].any():
                bits = np.fmin.reduce(finest_bit(values[:, at]), axis=1)
                yield f"finest_bit_in_{name}", np.where(fractional[:, at], bits, np.nan)
        # A table of one repeated row comes up again by chance.
        yield "checksum", np.where(distinct.max(axis=1) > 1, checksum(values), np.nan)

    def _nearness(self, values: Floats, levels: Floats) -> Named:
        names = self._pair.schema.names
        for who, person in self._people.items():
            unlike = ~_same(levels, self._levels(person[np.newaxis, :, np.newaxis]))
            gaps, rank_gaps = unlike.astype(float), unlike.astype(float)
            for at in self._amounts:
                real, column = self._real[at], values[:, at]
                if np.isnan(person[at]) or not real.size:
                    continue
                gap = np.nan_to_num(np.abs(column - person[at]) / (real.std() or 1), nan=1, posinf=1)
                gaps[:, at] = np.minimum(gap, 1)
                rank_gaps[:, at] = _rank_gaps(column, real, person[at])
                if who == "target":
                    yield f"equal_to_target_in_{names[at]}", (column == person[at]).sum(axis=1)
                    yield f"gap_to_target_in_{names[at]}", np.log10(gap.min(axis=1) + _LEAST_DISTANCE)
            yield f"distance_to_{who}", np.log10(gaps.sum(axis=1).min(axis=1) + _LEAST_DISTANCE)
            if self._amounts:  # these survive a change of units
                yield f"rank_distance_to_{who}", np.log10(rank_gaps.sum(axis=1).min(axis=1) + _LEAST_DISTANCE)

    def _order(self, levels: Floats, alike: Bools) -> Named:
        pair, count = self._pair, levels.shape[2]
        places = {"first row": 0, "last row": -1, "row in the target's place": min(pair.position, count - 1)}
        for words, place in places.items():
            yield f"order_values like the target's in the {words}", alike[..., place].sum(axis=1)
        for member, name in enumerate(("D_out", "D_in")):
            real = self._levels(pair.numbers(member)[:count].T[np.newaxis])
            yield (
                f"order_values like those in the same place of {name}",
                _same(levels[..., : real.shape[2]], real).sum(axis=(1, 2)),
            )
        yield "order_rows like the one before", _same(levels[..., 1:], levels[..., :-1]).all(axis=1).sum(axis=1)
        yield "order_values above the one before", (levels[..., 1:] > levels[..., :-1]).sum(axis=(1, 2))


def _rank_gaps(column: Floats, real: Floats, value: float) -> Floats:
    """How far each synthetic value's place among its fellows is from that of `value` among the real ones."""
    gaps = np.ones(column.shape)
    place = (np.searchsorted(real, value, "left") + np.searchsorted(real, value, "right")) / (2 * len(real))
    for run, values in enumerate(column):
        present = ~np.isnan(values)
        ordered = np.sort(values[present])
        below, through = (
            np.searchsorted(ordered, values[present], side) / max(1, len(ordered)) for side in ("left", "right")
        )
        gaps[run, present] = np.maximum(0, np.maximum(below - place, place - through))
    return gaps
