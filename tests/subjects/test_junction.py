"""Inference on a junction tree, against brute force over every possible row."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, stats

from audit_core.subjects.marginals import adaptive, junction
from audit_core.subjects.marginals.evidence import edges
from audit_core.subjects.marginals.graphs import Graph
from audit_core.subjects.marginals.inference import Measurement, estimated_total, infer
from audit_core.subjects.marginals.sampler import count_by_run, sample, sampled_counts
from audit_core.tables.pair import worst_case
from benchmarks import stock
from tests.helpers import scenario, simulated

SIZES = (2, 3, 2, 4, 3, 2)
SHAPES = {
    "forest": [(0, 3), (1, 3), (2, 4)],
    "ring": [(0, 1), (1, 2), (2, 3), (3, 4), (0, 4), (4, 5)],
    "two rings": [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (2, 5)],
}


def graph_of(shape):
    return Graph(tuple("abcdef"), SIZES, (*((column,) for column in range(6)), *SHAPES[shape]))


def measured_on(graph, sigma, rng):
    """Related columns, with each marginal's own weight, and one of them measured twice."""
    table = (rng.integers(2, size=(2000, 1)) + rng.binomial(np.array(SIZES) - 1, 0.3, (2000, 6))) % SIZES
    cliques = [*graph.cliques, graph.cliques[-1]]
    return [
        Measurement(clique, graph.count(table, clique) + rng.normal(0, scale, (1, graph.cells(clique))), scale**-2)
        for clique, scale in zip(cliques, sigma * rng.choice([1.0, 2.0], len(cliques)), strict=True)
    ]


def by_brute_force(graph, measured):
    """Non-negative least squares over all rows, and then proportional fitting to its marginals on the whole table."""
    rows, total = np.indices(SIZES).reshape(6, -1).T, estimated_total(measured)[0]
    summing = {clique: np.array([graph.count(row[None], clique) for row in rows]).T for clique in graph.cliques}
    matrix = np.vstack([*(summing[each.clique] * each.weights**0.5 for each in measured), np.full(len(rows), 100)])
    wanted = np.hstack([*(each.counts[0] * each.weights**0.5 for each in measured), 100 * total])
    fit, joint = optimize.nnls(matrix, wanted, maxiter=10**5)[0] / total, np.full(len(rows), 1 / len(rows))
    for _ in range(300):
        for each in summing.values():
            joint *= (each @ fit / (each @ joint + 1e-100)) @ each
    return joint.reshape(SIZES)


@pytest.mark.parametrize("sigma", [1, 40])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_two_way_marginal_is_that_of_brute_force(shape, sigma):
    graph = graph_of(shape)
    measured = measured_on(graph, sigma, np.random.default_rng(0))
    model, joint = junction.infer_on_tree(graph, measured), by_brute_force(graph, measured)
    for edge, counts in zip(edges(6), junction.fitted_counts(model, edges(6)), strict=True):
        assert counts[0] / model.total == pytest.approx(np.einsum(joint, range(6), edge).ravel(), abs=1e-3)
        assert counts == pytest.approx(model.counts(edge))


def test_noise_that_swamps_a_table_still_gives_a_distribution():
    graph = replace(graph_of("ring"), cliques=(*((column,) for column in range(6)), *edges(6)))
    for seed in range(5):
        model = junction.infer_on_tree(graph, measured_on(graph, 1e5, np.random.default_rng(seed)))
        assert all(table.min() >= 0 and table.sum() == pytest.approx(1) for table in model.tables.values())


def test_counts_drawn_without_rows_are_distributed_as_those_of_rows():
    graph, rng = graph_of("forest"), np.random.default_rng(0)
    model = infer(graph, measured_on(graph, 5, rng)).take(np.zeros(3000, dtype=int))
    rows = sample(graph, model, 37, rng)
    for clique, counts in zip(graph.cliques, sampled_counts(graph, model, 37, rng), strict=True):
        cells = np.ravel_multi_index(tuple(rows[:, column] for column in clique), graph.shape(clique))
        of_rows = count_by_run(cells, graph.cells(clique))
        assert counts.mean(axis=0) == pytest.approx(of_rows.mean(axis=0), abs=0.08)
        assert counts.std(axis=0) == pytest.approx(of_rows.std(axis=0), abs=0.08)


@pytest.mark.parametrize(("generator", "compress"), [("mst", True), pytest.param("aim", False, marks=pytest.mark.long)])
def test_single_runs_on_a_tree_are_distributed_as_a_batchs(monkeypatch, generator, compress):
    settings = {"generator": generator, "graph": "adaptive", "options": {"compress": compress}}
    in_a_batch = stock.summaries(simulated(**settings, pair=stock.uneven_pair()), 3000)
    monkeypatch.setattr(adaptive, "is_wide", lambda graph: True)
    singly = stock.summaries(simulated(**settings, pair=stock.uneven_pair()), 150)
    assert min(stock.p_values(singly, in_a_batch).values()) > 1e-5


def test_aim_keeps_its_model_within_the_limit_and_says_when_that_mattered(monkeypatch):
    cells, infer_on_tree = [], junction.infer_on_tree

    def watched(graph, measured):
        cells.append(graph.model_cells)
        return infer_on_tree(graph, measured)

    monkeypatch.setattr(junction, "infer_on_tree", watched)
    monkeypatch.setattr(adaptive, "MAX_TREE_CELLS", 20)
    game = simulated(generator="aim", graph="adaptive", pair=worst_case(columns=9), options={"rounds": 40})
    batch = game.player.release(1, 3, np.random.default_rng(0))
    spent = sum(values for name, values in batch.derived.items() if name.startswith("spent_on_"))
    assert max(cells) <= 20 and batch.derived[adaptive.HELD_BACK].any()
    assert spent == pytest.approx(game.claim().rho)


def test_a_wide_tables_score_is_a_likelihood_ratio_and_no_attack_trains_on_it():
    pair = worst_case(columns=9)
    batch = simulated(graph="adaptive", pair=pair).player.release(0, 60, np.random.default_rng(0))
    assert stats.ttest_1samp(np.exp(batch.derived["log_likelihood_ratio"]), 1).pvalue > 1e-3
    assert scenario(graph="adaptive", pair=pair).twin is None and scenario(graph="adaptive").twin
