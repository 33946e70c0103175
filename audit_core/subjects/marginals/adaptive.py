"""The whole of MST and AIM as dpmm 0.1.9 has them, selection included.

A small table's runs are played in a batch, on a model with a cell for every possible row. A wide table's are played one
at a time, on a junction tree.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from audit_core.arrays import Array, Bools, Floats, Ints
from audit_core.errors import InputError
from audit_core.subjects.marginals import evidence, junction
from audit_core.subjects.marginals.evidence import FIRST, MEASUREMENT, SELECTION, StepAccounts
from audit_core.subjects.marginals.graphs import MAX_MODEL_CELLS, Graph
from audit_core.subjects.marginals.inference import Measurement, Model, infer
from audit_core.subjects.marginals.sampler import sample
from audit_core.subjects.releases import SELECTED, Batch
from audit_core.tables.schema import Schema

GRID = 2.0**-30
HELD_BACK = "marginals_too_large"  # how many of its choices a run of AIM had no room for
MAX_CANDIDATE_CELLS = 1_000_000
MAX_TREE_CELLS = 2**16  # in AIM's model. dpmm allows 160 times as many, with which a fit takes hours
_MOST_BATCHED_CELLS = 600  # in the candidates
_KEPT_FROM = 3  # standard deviations; compression merges the values below


def gaussian_noise(sigma: Floats | float, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """Normal noise with standard deviation `sigma`, rounded to multiples of GRID.

    On the grid its sum with a count is exact. Otherwise the last bits tell whether the count was zero.
    """
    return np.round(rng.normal(0, sigma, shape) / GRID) * GRID


def complete_graph(schema: Schema) -> Graph:
    """Every marginal that may be selected."""
    graph = Graph(schema.names, schema.sizes, tuple(evidence.aim_candidates(len(schema))))
    if len(schema) < 2:
        raise InputError("A simulated adaptive graph needs at least 2 columns.")
    if graph.measured_cells > MAX_CANDIDATE_CELLS:
        raise InputError(
            f"A simulated adaptive graph takes {MAX_CANDIDATE_CELLS:,} cells in its one- and two-way marginals; got "
            f"{graph.measured_cells:,}. Use fewer columns, bins or labels."
        )
    return graph


def is_wide(graph: Graph) -> bool:
    """Whether a `complete_graph` is too large for its runs to be played in a batch."""
    return (
        len(graph.sizes) > evidence.MOST_TREE_COLUMNS
        or math.prod(graph.sizes) > MAX_MODEL_CELLS
        or graph.measured_cells > _MOST_BATCHED_CELLS
    )


def _alike(keys: Array) -> Iterator[tuple[Array, Ints]]:
    """Each distinct row of `keys`, with the runs that have it."""
    packed = np.packbits(keys, axis=1)
    _, first, group = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True)
    return ((keys[run], np.flatnonzero(group == at)) for at, run in enumerate(first))


def _draw(log_odds: Floats, rng: np.random.Generator) -> Ints:
    """One choice for each run, in proportion to its odds: the exponential mechanism, by the Gumbel-max trick."""
    return np.argmax(log_odds + rng.gumbel(size=log_odds.shape), axis=1)


@dataclass
class _Group:
    """Runs that kept the same values of each column, from their first marginals on. A `wide` one is a single run."""

    graph: Graph
    true: list[list[Floats]]  # by side and clique
    member: int
    first: list[Measurement]
    runs: Ints
    ledger: StepAccounts
    rng: np.random.Generator
    wide: bool
    too_large: set[int] = field(default_factory=set)  # the candidates that AIM drew, and had no room for

    def __post_init__(self) -> None:
        # Repeated measurements of a clique are kept as their weighted sum, which says as much.
        self.sums = [np.zeros((len(self.runs), self.graph.cells(clique))) for clique in self.graph.cliques]
        self.weights, self.times = np.zeros((2, len(self.runs), len(self.graph.cliques)))

    def independent(self) -> Model:
        """The model from the first marginals alone, in which the columns are independent."""
        return infer(replace(self.graph, cliques=tuple(each.clique for each in self.first)), self.first)

    def measure(self, runs: Ints, chosen: Ints, sigma: Floats, weight: Floats) -> Floats:
        """Measure the `chosen` clique in each of these `runs`, and give each measurement's log-likelihood ratio.

        The noise has standard deviation `sigma`. `weight` is how much later fits trust the measurement.
        """
        ratio = np.zeros(len(runs))
        for at in np.unique(chosen):
            these, true = chosen == at, [side[at] for side in self.true]
            noisy = true[self.member] + gaussian_noise(sigma[these, np.newaxis], (these.sum(), true[0].size), self.rng)
            ratio[these] = evidence.measurement_ratio(noisy, true, sigma[these] ** 2)
            self.sums[at][runs[these]] += noisy * weight[these, np.newaxis]
        self.weights[runs, chosen] += weight
        self.times[runs, chosen] += 1
        return ratio

    def fit(self, runs: Ints) -> Model:
        """The model from all that these `runs` have measured so far."""
        first = [replace(each, counts=each.counts[runs]) for each in self.first]
        weights_by_clique = self.weights[runs].T[..., np.newaxis]
        later = [
            Measurement(self.graph.cliques[at], self.sums[at][runs] / (weights + 1e-300), weights)
            for at, weights in enumerate(weights_by_clique)
            if not self.wide or self.times[0, at]
        ]
        if self.wide:
            return junction.infer_on_tree(self.measured_graph(self.times[0] > 0), [*first, *later])
        return infer(self.graph, [*first, *later])

    def measured_graph(self, was_measured: Bools) -> Graph:
        """Every column, and the edges among the candidates that are marked."""
        columns, cliques = len(self.first), self.graph.cliques
        edges = [cliques[at] for at in np.flatnonzero(was_measured) if at >= columns]
        return replace(self.graph, cliques=(*cliques[:columns], *edges))

    def fitted(self, model: Model) -> list[Floats]:
        """The model's counts for every candidate."""
        if self.wide:
            return junction.fitted_counts(model, self.graph.cliques)
        return [model.counts(clique) for clique in self.graph.cliques]

    def select(self, log_odds: Floats) -> Ints:
        """AIM's choice for each run. On a junction tree it is among the candidates that leave the model small enough.

        The best of those under Gumbel noise is a draw from them alone, so most candidates need never be checked.
        """
        if not self.wide:
            return _draw(log_odds, self.rng)
        was_measured = self.times[0] > 0
        blocks = [set(block) for block in self.measured_graph(was_measured).blocks]
        for at in np.argsort(-(log_odds[0] + self.rng.gumbel(size=log_odds.shape[1]))).tolist():
            if any(block.issuperset(self.graph.cliques[at]) for block in blocks):
                break
            if at not in self.too_large:
                grown = self.measured_graph(was_measured | (np.arange(len(was_measured)) == at))
                if grown.model_cells <= MAX_TREE_CELLS:
                    break
                self.too_large.add(at)
        return np.array([at])


@dataclass(frozen=True, kw_only=True)
class Adaptive:
    """Plays the `generator` "mst" or "aim" with the budget `rho`, and draws `rows` synthetic rows in each run.

    `tables` holds the codes of D_out and of D_in, and `graph` every marginal that may be selected. With `compress`, the
    values of a column whose first noisy counts are low are merged into one.
    """

    generator: str
    graph: Graph
    tables: tuple[Ints, Ints]
    rho: float
    rounds: int  # AIM's
    compress: bool
    rows: int

    @cached_property
    def _counts(self) -> list[list[Floats]]:
        """Every candidate's true counts, by side and clique."""
        by_column = map(np.asfortranarray, self.tables)  # which halves the time on a long table
        return [[self.graph.count(table, clique) for clique in self.graph.cliques] for table in by_column]

    @property
    def seconds_per_run(self) -> float:
        """A rough estimate of one run's CPU time. MST fits its model once, and AIM again in every round."""
        columns, cells = len(self.graph.sizes), math.prod(self.graph.sizes)
        if is_wide(self.graph):
            counting = 5e-9 * len(self.tables[1]) * columns**2 + 1e-7 * self.rows * columns
            return counting + (0.02 * columns**2 if self.generator == "aim" else 0.004 * columns)
        seconds_per_fit = cells * (1.5e-6 + 2e-8 * self.graph.measured_cells)
        fits = 2 * columns if self.generator == "aim" else 1
        return 4e-8 * self.rows * columns + seconds_per_fit * fits

    def release(self, member: int, count: int, rng: np.random.Generator) -> Batch:
        """`count` runs on D_in if `member` is 1, and on D_out if it is 0.

        Each has its rows, its first marginals, how often it selected each marginal, and what each step spent and
        revealed.
        """
        graph, columns, ledger = self.graph, len(self.graph.sizes), StepAccounts(count)
        if self.generator == "aim":
            stated = sigma = math.sqrt(self.rounds / (1.8 * self.rho))
            selectable = graph.cliques
        else:
            # MST reports a σ for a third of ρ, and adds √columns times as much to each of its marginals.
            stated = math.sqrt(1.5 / self.rho)
            sigma = stated * math.sqrt(columns)
            selectable = graph.cliques[columns:]
        noisy = []
        for column in range(columns):
            true = [side[column] for side in self._counts]
            noisy.append(true[member] + gaussian_noise(sigma, (count, true[0].size), rng))
            ledger.book(FIRST, 0.5 / sigma**2, evidence.measurement_ratio(noisy[-1], true, sigma**2))
        kept = [y >= _KEPT_FROM * stated if self.compress else np.ones(y.shape, bool) for y in noisy]
        kept = [each | ~each.any(axis=1, keepdims=True) for each in kept]  # a column that would keep none keeps all

        rows = np.zeros((count, columns, self.rows), dtype=np.int16)
        times = np.zeros((count, len(graph.cliques)))
        held_back = np.zeros(count)
        singly = is_wide(graph)
        for runs in np.arange(count)[:, np.newaxis] if singly else (runs for _, runs in _alike(np.hstack(kept))):
            supports = [each[runs[0]] for each in kept]
            group = self._compressed(supports, [y[runs] for y in noisy], stated, member, runs, ledger, rng)
            model = self._aim(group, sigma) if self.generator == "aim" else self._mst(group, sigma, stated)
            rows[runs], times[runs] = self._sample(group, model, supports), group.times
            held_back[runs] = len(group.too_large)
        selected = {
            SELECTED + graph.label(clique): times[:, at]
            for at, clique in enumerate(graph.cliques)
            if clique in selectable
        }
        if singly and self.generator == "aim":
            ledger.entries[HELD_BACK] = held_back
        return Batch(
            rows=rows,
            measured={graph.label(clique): y for clique, y in zip(graph.cliques, noisy, strict=False)},
            derived=selected | ledger.entries,
        )

    def _compressed(
        self,
        supports: list[Bools],
        noisy: list[Floats],
        stated: float,
        member: int,
        runs: Ints,
        ledger: StepAccounts,
        rng: np.random.Generator,
    ) -> _Group:
        """The group of `runs` that keep the values marked in `supports`. Each column's other values become one."""
        first = []
        for column, (kept, y) in enumerate(zip(supports, noisy, strict=True)):
            weights = np.full(kept.sum(), stated**-2)
            if not kept.all():
                y = np.column_stack([y[:, kept], y[:, ~kept].sum(axis=1)])
                weights = np.append(weights, stated**-2 / (np.sum(~kept) + 1))
            first.append(Measurement((column,), y, weights))
        graph = replace(self.graph, sizes=tuple(each.counts.shape[1] for each in first))
        true = self._counts
        if not all(kept.all() for kept in supports):
            tables = [compressed_codes(table, supports) for table in self.tables]
            true = [[graph.count(table, clique) for clique in graph.cliques] for table in tables]
        return _Group(graph, true, member, first, runs, ledger, rng, is_wide(self.graph))

    def _mst(self, group: _Group, sigma: float, stated: float) -> Model:
        """Select a spanning tree with a third of ρ, one edge at a time. Then measure its edges, and fit the model."""
        columns, everyone, model = len(group.first), np.arange(len(group.runs)), group.independent()
        fitted = group.fitted(model)[columns:]
        scores = [evidence.tree_scores(side[columns:], fitted, self.rho / 3, columns) for side in group.true]
        components, drawn = np.tile(np.arange(columns), (len(everyone), 1)), []
        for _ in range(columns - 1):
            log_odds = np.where(evidence.open_edges(components), scores[group.member], -np.inf)
            drawn.append(_draw(log_odds, group.rng))
            components = evidence.joined(components, drawn[-1])
        ratio = np.zeros(len(everyone))
        if columns <= evidence.MOST_TREE_COLUMNS:  # past that, the orders of the draws are too many to sum over
            without, within = (evidence.tree_log_probability(side, np.column_stack(drawn)) for side in scores)
            ratio = within - without
        group.ledger.book(SELECTION, self.rho / 3, ratio, turn=1, runs=group.runs)
        for edge in drawn:
            ratio = group.measure(everyone, columns + edge, np.full(len(edge), sigma), np.full(len(edge), stated**-2))
            group.ledger.book(MEASUREMENT, 0.5 / sigma**2, ratio, turn=1, runs=group.runs)
        return group.fit(everyone)

    def _aim(self, group: _Group, first_sigma: float) -> Model:
        """Select a marginal, measure it and fit the model, round after round until each run has spent its budget."""
        graph, columns, model = group.graph, len(group.first), group.independent()
        # The runs of a batch end in different rounds, so each one's latest model is kept. A single run needs none.
        whole = () if group.wide else graph.parts[0]
        joint, total = model.shares(whole).reshape(len(group.runs), -1), model.total.copy()
        left = np.full(len(total), self.rho - columns * 0.5 / first_sigma**2)
        # Overspent by the first marginals, it stops there.
        runs, turn = np.flatnonzero(left >= 0), 0
        sigma, fitted = np.full(len(runs), first_sigma), [counts[runs] for counts in group.fitted(model)]
        while len(runs):
            turn += 1
            last = left[runs] < 2 * sum(evidence.aim_costs(sigma))
            sigma = np.where(last, (1.8 * left[runs] + 1e-300) ** -0.5, sigma)
            selecting, measuring = evidence.aim_costs(sigma)
            left[runs] -= selecting + measuring
            odds = [evidence.aim_log_probabilities(side, fitted, sigma, columns) for side in group.true]
            chosen, each = group.select(odds[group.member]), np.arange(len(runs))
            group.ledger.book(SELECTION, selecting, (odds[1] - odds[0])[each, chosen], turn=turn, runs=group.runs[runs])
            ratio = group.measure(runs, chosen, sigma, sigma**-2)
            group.ledger.book(MEASUREMENT, measuring, ratio, turn=turn, runs=group.runs[runs])

            model = group.fit(runs)
            if not group.wide:
                joint[runs], total[runs] = model.tables[whole], model.total
            before, fitted, moved = fitted, group.fitted(model), np.zeros(len(runs))
            for at in np.unique(chosen):
                moved[chosen == at] = np.abs(fitted[at] - before[at]).mean(axis=1)[chosen == at]
            sigma = np.where(moved <= sigma * np.sqrt(2 / np.pi), sigma / 2, sigma)  # annealing
            runs, sigma, fitted = runs[~last], sigma[~last], [counts[~last] for counts in fitted]
        return model if group.wide else Model(graph, {whole: joint}, total)

    def _sample(self, group: _Group, model: Model, supports: list[Bools]) -> Ints:
        """Synthetic rows in the original codes. A merged value becomes one of those it stood for, at random."""
        columns, rng = len(supports), group.rng
        rows = np.zeros((len(group.runs), columns, self.rows), dtype=np.int16)
        for _, runs in _alike(group.times[:, columns:] > 0):
            graph = group.measured_graph(group.times[runs[0]] > 0)
            rows[runs] = sample(graph, model.take(runs), self.rows, rng)
        for column, kept in enumerate(supports):
            if not kept.all():
                values, merged = np.flatnonzero(kept), np.flatnonzero(~kept)
                if not merged.any():  # as in dpmm, which mistakes code 0 alone for none
                    merged = values
                codes = rows[:, column]
                spread = rng.choice(merged, codes.shape)
                rows[:, column] = np.where(codes == len(values), spread, np.append(values, 0)[codes])
        return rows


def compressed_codes(table: Ints, supports: list[Bools]) -> Ints:
    """`table` after compression. `supports` marks, for each column, the values that are kept.

    Kept values are numbered anew, and the others share one last code.
    """
    return np.column_stack(
        [np.where(kept, np.cumsum(kept) - 1, kept.sum())[codes] for codes, kept in zip(table.T, supports, strict=True)]
    )
