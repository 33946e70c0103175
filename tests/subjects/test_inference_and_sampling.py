import numpy as np
import pandas as pd
import pytest
from dpmm.models.base.mbi import CliqueVector, Dataset, Domain, Factor, GraphicalModel
from scipy import optimize, stats

from audit_core.game.observe.runs_file import read_runs
from audit_core.game.play.chunks import Game
from audit_core.game.play.play import play_here
from audit_core.subjects.marginals.inference import Model
from audit_core.subjects.marginals.sampler import sample
from audit_core.subjects.simulated import Simulated
from audit_core.tables.pair import Pair, worst_case
from audit_core.tables.schema import Schema
from benchmarks import fidelity
from tests.helpers import long_case, simulated

GRAPHS = [("mst", 1), ("mst", 2), ("aim", 2), ("mst", 3), ("aim", 3)]
UNEVEN = Pair.around(
    Schema.of_codes({"A": 3, "B": 2, "C": 2, "D": 2}),
    np.random.default_rng(0).integers((3, 2, 2, 2), size=(40, 4)),
    np.array([2, 1, 0, 1]),
    "",
)


def test_the_graphs_are_chains_and_complete():
    tables = worst_case(columns=4)
    assert simulated(order=3, pair=tables).known_graph.cliques[4:] == ((0, 1, 2), (1, 2, 3))
    assert len(simulated(order=2, generator="aim", pair=tables).known_graph.cliques) == 4 + 6


@pytest.mark.parametrize(("generator", "order"), [*GRAPHS[:2], *(long_case(*graph) for graph in GRAPHS[2:])])
def test_inference_is_dpmms(generator, order):
    """`python -m benchmarks fidelity` does this for hundreds of runs."""
    for tables, seed in ((worst_case(), 0), (worst_case(), 1), (UNEVEN, 2)):
        assert fidelity.distance(simulated(generator=generator, order=order, pair=tables), seed) < 1e-3


@pytest.mark.parametrize(("generator", "order"), GRAPHS)
@pytest.mark.parametrize("epsilon", [0.1, 1, 10])
def test_inference_fits_as_scipys_least_squares_does(generator, order, epsilon):
    scenario = simulated(generator=generator, order=order, epsilon=epsilon)
    graph = scenario.known_graph
    cells = np.array(list(np.ndindex(graph.sizes)))
    queries = np.vstack([np.column_stack([graph.count(c[None], clique) for c in cells]) for clique in graph.cliques])
    batch = scenario.player.release(1, 100, np.random.default_rng(0))
    for run in range(100):
        measured = [values[run].ravel() for values in batch.measured.values()]
        total = max(1, np.average([y.sum() for y in measured], weights=[1 / y.size for y in measured]))
        best, _ = optimize.nnls(np.vstack([queries, np.full(8, 1e4)]), np.append(np.concatenate(measured) / total, 1e4))
        assert queries @ fidelity.our_joint(graph, measured) == pytest.approx(queries @ best, abs=1e-3)


@pytest.mark.parametrize(("generator", "order"), GRAPHS[:4])
def test_sampling_has_dpmms_distribution(generator, order):
    """With five rows, rounding decides nearly everything."""
    graph = simulated(generator=generator, order=order, pair=UNEVEN).known_graph
    domain = Domain(graph.columns, graph.sizes)
    theirs = GraphicalModel(domain, [graph.names(c) for c in graph.cliques], prng=np.random.RandomState(0))
    table = np.array(list(np.ndindex(graph.sizes)))
    data = Dataset(pd.DataFrame(table, columns=graph.columns), domain, np.random.default_rng(1).dirichlet([0.5] * 24))
    theirs.marginals = CliqueVector(
        {c: Factor(domain.project(c), data.project(c).datavector()) for c in theirs.cliques}
    )
    theirs.potentials = theirs.mle(theirs.marginals)
    assert [graph.columns[column] for column, _ in graph.families] == theirs.elimination_order[::-1]

    tables = {part: np.tile(data.project(graph.names(part)).datavector(), (4000, 1)) for part in graph.parts}
    ours = sample(graph, Model(graph, tables, np.ones(4000)), 5, np.random.default_rng(0))
    stock = np.array([theirs.synthetic_data(5).df.to_numpy().T for _ in range(300)])
    multinomial = table[np.random.default_rng(0).choice(24, (4000, 5), p=theirs.datavector())].transpose(0, 2, 1)

    def least_p(first, second):
        def summaries(rows):
            counts = np.array([(rows == cell[:, None]).all(axis=1).sum(axis=1) for cell in table])
            return [*counts, *rows.sum(axis=2).T, (counts > 0).sum(axis=0), *rows[:, :, 0].T]

        tables = [
            pd.crosstab(np.repeat([0, 1], [len(a), len(b)]), np.concatenate([a, b]))
            for a, b in zip(summaries(first), summaries(second), strict=True)
        ]
        return min(stats.chi2_contingency(t.loc[:, t.sum() >= 70]).pvalue for t in tables) * len(tables)

    assert least_p(ours, stock) > 1e-3
    assert least_p(multinomial, stock) < 1e-6


@pytest.mark.parametrize("noise", [1, 0.9, 1.1])
def test_simulated_runs_pass_for_the_published_ones_unless_the_noise_is_off(shared_data, monkeypatch, noise):
    published = read_runs((shared_data / "published_runs.csv").read_bytes()).runs
    due = Simulated.due_sigma
    monkeypatch.setattr(Simulated, "due_sigma", lambda *arguments: noise * due(*arguments))
    ours = play_here(Game(simulated()), 40_000)
    assert ours.names == published.names
    p_values = [
        stats.ks_2samp(ours.values[ours.member == side, at], published.values[published.member == side, at]).pvalue
        for side in (False, True)
        for at in range(len(ours.names))
    ]
    combined = stats.combine_pvalues(p_values[8:14] + p_values[22:]).pvalue  # the measurements are independent
    assert (min(min(p_values) * len(p_values), combined) > 1e-3) == (noise == 1)
