"""From Releases to Runs. Audits and hunts both read through here."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from audit_core.arrays import Floats
from audit_core.game.observe import text
from audit_core.game.observe.cells import CellReader
from audit_core.game.observe.counts import Named, cell_names, lean_counts
from audit_core.game.observe.features import BLANK, ROW_COUNT, UNREAD
from audit_core.game.observe.rows import RowObserver, checksum
from audit_core.game.observe.runs import RAISED_WORD, WHITE_BOX, Features, Runs
from audit_core.game.scenario import Scenario
from audit_core.subjects.releases import Batch, Release
from audit_core.tables import disclosure
from audit_core.tables.pair import Pair

_MOST_MODEL_VALUES = 32


def _cells(measured: Mapping[str, Floats], axes: int) -> Named:
    """`axes` is 1 where each array starts with an axis of runs."""
    for label, values in measured.items():
        flat = values.reshape(*values.shape[:axes], -1).T
        yield from zip(cell_names(label, values.shape[axes:]), flat, strict=True)


def _totals(numbers: Floats) -> Named:
    yield "count", np.full(len(numbers), numbers.shape[1])
    yield "sum", numbers.sum(axis=1)
    # Whole numbers can repeat without any fixed seed.
    like_noise = (numbers != numbers[:, :1]).any(axis=1) & (numbers != np.round(numbers)).any(axis=1)
    yield "checksum", np.where(like_noise, checksum(numbers), np.nan)


def _of_model(model: Mapping[str, Floats]) -> Iterator[tuple[str, float]]:
    for label, values in model.items():
        yield f"model_size_{label}", values.item() if values.size == 1 else values.size
        if values.size > 1:
            yield f"model_value_last of the {label}", values[-1]
            yield from (
                (f"model_value_number {at} of the {label}", v) for at, v in enumerate(values[:_MOST_MODEL_VALUES], 1)
            )


class Observer:
    """Unless `thorough`, rows that are known to be valid codes drawn from the measurements are only counted."""

    def __init__(self, scenario: Scenario, *, thorough: bool = False) -> None:
        self._scenario, self._thorough = scenario, thorough
        self._vocabulary = disclosure.Vocabulary(scenario.pair, scenario.subject.literals)

    def observe(self, releases: Batch | Sequence[Release], member: int) -> Runs:
        """`member` only labels the runs. No feature depends on it."""
        with np.errstate(invalid="ignore", over="ignore"):
            return self._batch(releases, member) if isinstance(releases, Batch) else self._each(releases, member)

    def _batch(self, batch: Batch, member: int) -> Runs:
        features, everyone = Features(count := len(batch.rows)), slice(None)
        if self._thorough:
            features.put(everyone, RowObserver(self._scenario).features(batch.rows.astype(float)))
            numbers = np.hstack([values.reshape(count, -1) for values in batch.measured.values()])
            features.put(everyone, _totals(numbers), WHITE_BOX)
        else:
            features.put(everyone, lean_counts(batch.rows, self._scenario))
        features.put(everyone, (*_cells(batch.measured, 1), *batch.derived.items()), WHITE_BOX)
        return features.as_runs(member, np.full(count, ""))

    def _each(self, releases: Sequence[Release], member: int) -> Runs:
        scenario, features = self._scenario, Features(len(releases))
        reader, lean = CellReader(scenario.pair), scenario.known_graph and not self._thorough
        by_length: dict[int, dict[int, Floats]] = defaultdict(dict)
        for run, release in enumerate(releases):
            reading, unread = reader.read(release), release.unread
            if release.error:
                features.put(run, text.of_exception(release.message, scenario.pair))
            elif lean:
                features.put(np.array([run]), lean_counts(reading.values[np.newaxis].astype(int), scenario))
            else:
                by_length[reading.values.shape[1]][run] = reading.values
                features.put(run, reading.features)
                self._beside_rows(features, run, release)
                if not (reading.has_values or release.measured or any(release.files.values())):
                    features.put(run, [(BLANK.key, 1)], "")
            features.put(run, _cells(release.measured, 0), WHITE_BOX)
            if release.files:
                from audit_core.game.observe.files import of_files  # it loads pyarrow's readers

                saved, sealed = of_files(release.files, scenario.pair)
                features.put(run, saved, WHITE_BOX)
                if sealed is not None and not unread:
                    name = self._vocabulary.shown_text(sealed)
                    unread = f"the file {name}, which is encrypted, too large or packed in an unknown way"
            if unread := unread or reading.unread:
                features.put(run, [(UNREAD.key + unread, 1)], "")
        rows = RowObserver(scenario)
        for group in by_length.values():
            features.put(np.array(list(group)), rows.features(np.array(list(group.values()))))
        return features.as_runs(member, np.array([RAISED_WORD + each.error if each.error else "" for each in releases]))

    @staticmethod
    def _beside_rows(features: Features, run: int, release: Release) -> None:
        features.put(run, (*_of_model(release.model), *release.derived.items()), WHITE_BOX)
        if release.measured:
            numbers = np.concatenate([values.ravel() for values in release.measured.values()])
            features.put(np.array([run]), _totals(numbers[np.newaxis]), WHITE_BOX)


def shows_row_count(runs: Runs, pair: Pair) -> bool:
    """Whether the releases tell how many rows the table has, which only matters if neighbours differ in that."""
    if pair.substitute is not None:
        return False
    outs, ins = runs.values[~runs.member], runs.values[runs.member]
    lengths = [
        np.unique(side[~np.isnan(side)]) for side in (runs.columns([ROW_COUNT.key])[runs.member == m] for m in (0, 1))
    ]
    exact = ((outs == pair.size(0)).mean(axis=0) > 0.5) & ((ins == len(pair.values)).mean(axis=0) > 0.5)
    # Where a fixed seed makes every run the same, some count equals the table's size by chance.
    varies = any(not np.array_equal(side[1:], side[:-1], equal_nan=True) for side in (outs, ins))
    return bool((varies and exact.any()) or (all(len(each) == 1 for each in lengths) and lengths[0] != lengths[1]))
