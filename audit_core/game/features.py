"""What an audit records of a release: counts in the synthetic rows, and the noisy measurements."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import combinations

import numpy as np

from audit_core.arrays import Array, Bools, Floats, Ints
from audit_core.game.runs import BLACK_BOX, WHITE_BOX, Runs
from audit_core.generators.graphs import Clique, fixed_graph
from audit_core.generators.releases import Batch, Release, clique_label
from audit_core.generators.sampling import count_by_run
from audit_core.scenario import Scenario

MAX_QUERIES = 256  # beyond this many cells, features are centred on the target
_MOST_PAIRED_COLUMNS = 8


def cell_name(prefix: str, shape: Sequence[int], cell: Sequence[int]) -> str:
    return prefix + ("" if max(shape) <= 10 else "_").join(map(str, cell))


@lru_cache(maxsize=1024)
def cell_names(prefix: str, shape: tuple[int, ...]) -> tuple[str, ...]:
    return tuple(cell_name(prefix, shape, cell) for cell in np.ndindex(shape))


def target_cell_names(scenario: Scenario) -> list[str]:
    """The measurements that the target adds one to, on a fixed graph."""
    graph, target = fixed_graph(scenario), scenario.tables.target_codes
    return [cell_name(WHITE_BOX + graph.label(c), graph.shape(c), [target[i] for i in c]) for c in graph.cliques]


@lru_cache(maxsize=32)
def _matched_cliques(scenario: Scenario) -> tuple[Clique, ...]:
    if scenario.is_fixed_graph:
        return fixed_graph(scenario).cliques
    positions = range(len(scenario.tables.columns))
    pairs = combinations(positions, 2) if len(positions) <= _MOST_PAIRED_COLUMNS else ()
    return (*((position,) for position in positions), *pairs)


def _centred(agrees: Bools, scenario: Scenario) -> tuple[list[str], Ints]:
    """Rows that agree with the target on each clique, and on exactly 0, 1, 2, … columns."""
    columns, cliques = scenario.tables.columns, _matched_cliques(scenario)
    names = [f"{BLACK_BOX}like_target_in_{clique_label([columns[c] for c in clique])}" for clique in cliques]
    names += [f"{BLACK_BOX}like_target_in_{count}_columns" for count in range(len(columns) + 1)]
    by_clique = [agrees[:, list(clique)].all(axis=1).sum(axis=1) for clique in cliques]
    return names, np.column_stack([*by_clique, count_by_run(agrees.sum(axis=1), len(columns) + 1)])


def _agreement(rows: Array, scenario: Scenario) -> Bools:
    return rows == np.array(scenario.tables.target_codes)[:, np.newaxis]


def centred_on_target(runs: Runs, scenario: Scenario) -> Floats:
    """The target-centred features of a fixed graph's runs, summed from the cell counts where those were kept."""
    sizes = scenario.tables.sizes
    if scenario.tables.cells > MAX_QUERIES:
        return runs.columns(runs.visible_to("black-box"))
    each_cell_as_a_run = np.array(list(np.ndindex(sizes)))[:, :, np.newaxis]
    _, weights = _centred(_agreement(each_cell_as_a_run, scenario), scenario)
    return runs.columns(cell_names(BLACK_BOX, sizes)) @ weights


def _count_rows(rows: Ints, scenario: Scenario) -> tuple[Sequence[str], Ints]:
    tables = scenario.tables
    if tables.cells > MAX_QUERIES:
        return _centred(_agreement(rows, scenario), scenario)
    cells = rows[:, 0]
    for position, size in enumerate(tables.sizes[1:], start=1):
        cells = cells * size + rows[:, position]
    return cell_names(BLACK_BOX, tables.sizes), count_by_run(cells, tables.cells)


def feature_count(scenario: Scenario) -> int:
    """Exact on a fixed graph. Elsewhere it leaves out whatever else is released."""
    names, _ = _count_rows(np.zeros((1, len(scenario.tables.columns), 1), dtype=int), scenario)
    return len(names) + (fixed_graph(scenario).measured_cells if scenario.is_fixed_graph else 0)


def as_numbers(values: Array) -> Floats:
    """NaN for whatever is no number."""
    with suppress(TypeError, ValueError):
        return values.astype(float)
    if len(values) == 1:
        return np.array([np.nan])
    return np.concatenate([as_numbers(half) for half in np.array_split(values, 2)])


def _record(release: Release, scenario: Scenario) -> dict[str, float]:
    if release.error:
        return {}
    tables = scenario.tables
    rows = np.array([as_numbers(release.rows[column]) for column in tables.columns])
    valid = ((rows >= 0) & (rows < np.array(tables.sizes)[:, np.newaxis]) & (rows == np.round(rows))).all(axis=0)
    names, counts = _count_rows(rows[np.newaxis, :, valid].astype(int), scenario)
    record = dict(zip(names, counts[0].tolist(), strict=True))
    if not scenario.is_fixed_graph:
        record |= {f"{BLACK_BOX}rows": len(valid), f"{BLACK_BOX}rows_outside_domain": int(np.sum(~valid))}
    for column in [column for column in release.rows if column not in tables.columns]:
        record[f"{BLACK_BOX}sum_of_{column}"] = float(np.nansum(as_numbers(release.rows[column])))
    for label, values in release.measured.items():
        record.update(zip(cell_names(WHITE_BOX + label, values.shape), values.ravel().tolist(), strict=True))
    record |= {f"{WHITE_BOX}selected_{label}": release.graph.count(label) for label in release.graph}
    if release.log_likelihood_ratio is not None:
        record[f"{WHITE_BOX}log_likelihood_ratio"] = release.log_likelihood_ratio
    return record


def error_text(release: Release) -> str:
    """It starts with a word, so that no spreadsheet takes it for a formula."""
    return f"raised {release.error}" if release.error else ""


def read_features(releases: Batch | Sequence[Release], member: int, scenario: Scenario) -> Runs:
    if not isinstance(releases, Batch):
        records = [_record(release, scenario) for release in releases]
        return Runs.from_records(member, records, [error_text(release) for release in releases])
    count = len(releases.rows)
    names, counts = _count_rows(releases.rows, scenario)
    measured = releases.measured
    return Runs(
        member=np.full(count, bool(member)),
        names=(
            *names,
            *(n for label, y in measured.items() for n in cell_names(WHITE_BOX + label, y.shape[1:])),
        ),
        values=np.hstack([counts, *(y.reshape(count, -1) for y in measured.values())], dtype=float),
        errors=np.full(count, ""),
    )
