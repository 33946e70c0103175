"""Whether an amount was computed from other lines. It is known by arithmetic, and so in any language."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from audit_core.arrays import Bools, Floats, Ints

_MOST_DECIMALS = 6
_MOST_REPEATS = 3  # a value that more lines hold is an ordinary one, whatever it equals
_MOST_ROUNDING = 0.01  # as a share of the total
_LEAST_STEPS_OF_A_SUM = 20  # 3 is 1 + 1 + 1 by chance too often
_LEAST_STEPS_OF_SPREAD = 200  # with fewer, some record is often just the mean
_MOST_GROUPS = 50


@dataclass(frozen=True, eq=False)
class Amounts:
    """A column of numbers, with NaN wherever a line has none."""

    values: Floats

    @cached_property
    def _step(self) -> Floats:
        """For each value, one unit of its last decimal."""
        step = np.full(len(self.values), 10.0**-_MOST_DECIMALS)
        for decimals in reversed(range(_MOST_DECIMALS)):
            step[self.values.round(decimals) == self.values] = 10.0**-decimals
        return step

    @cached_property
    def _round_step(self) -> Floats:
        """For each value, one unit of its last digit that is not zero."""
        step = self._step.copy()
        for zeros in range(1, _MOST_DECIMALS + 1):
            step[self.values % 10**zeros == 0] = 10**zeros
        return step

    @cached_property
    def repeats(self) -> Ints:
        """For each line, how many lines hold its value."""
        _, places, counts = np.unique(self.values, return_inverse=True, return_counts=True)
        return counts[places]

    @cached_property
    def _is_large(self) -> Bools:
        sizes = np.abs(self.values)
        return sizes > 2 * np.quantile(sizes[sizes >= 0], 0.75)

    def rounds(self, exact: Floats | float) -> Bools:
        """Whether each value is `exact`, as far as it is written."""
        return np.abs(self.values - exact) <= 0.501 * self._step

    def _is_sum(self, sums: Floats | float, parts: Floats | float) -> Bools:
        """A spreadsheet adds exact amounts, and then rounds both the parts and the sum."""
        rounding = np.minimum((self._step * parts + self._round_step) / 2, _MOST_ROUNDING * np.abs(self.values))
        return (np.abs(self.values - sums) <= rounding) & (self.values != 0) & (self.repeats <= _MOST_REPEATS)

    def _running(self, among: Bools) -> tuple[Floats, Floats]:
        """The sum and the count of those values above each line, and lastly of all of them."""
        counted = among & ~np.isnan(self.values)
        return np.append(0, np.cumsum(np.where(counted, self.values, 0))), np.append(0, np.cumsum(counted))

    def _blocks(self, families: Ints) -> Iterator[tuple[Floats, Floats]]:
        """For each line, the sum and the count of the values up to the last line of its family, and to the next."""
        sums, counts = self._running(np.ones(len(families), dtype=bool))
        lines = np.arange(len(families))
        relatives = pd.Series(lines).groupby(families)
        start = relatives.shift(1, fill_value=-1).to_numpy() + 1
        end = relatives.shift(-1, fill_value=len(lines)).to_numpy()
        for first, last in ((start, lines), (lines + 1, end)):
            yield sums[last] - sums[first], counts[last] - counts[first]

    def _groups(self, groupings: Sequence[Ints]) -> Iterator[tuple[float, float, Bools]]:
        """For each label that several lines share: the sum and the count of their values, and all other lines."""
        for groups in groupings:
            counts, sums = np.bincount(groups, ~np.isnan(self.values)), np.bincount(groups, np.nan_to_num(self.values))
            if np.count_nonzero(counts > 1) <= _MOST_GROUPS:
                for group in np.flatnonzero(counts > 1):
                    yield sums[group], counts[group], groups != group

    def means_of_parts(self, families: Ints, groupings: Sequence[Ints]) -> Bools:
        """The lines that hold the mean of a block or a group, as `subtotals` has them, if only by chance."""
        found = np.zeros(len(families), dtype=bool)
        for total, parts in self._blocks(families):
            found |= self.rounds(total / np.maximum(parts, 1)) & (parts > 1)
        for group_total, size, outside in self._groups(groupings):
            found |= self.rounds(group_total / size) & outside
        return found

    def subtotals(self, families: Ints, groupings: Sequence[Ints], captioned: Bools) -> Bools:
        """The lines that sum a block or a group of others.

        Lines of one family look alike, and a block reaches from one to the next. A group is the lines that share a
        label. A line may equal such a sum by chance, so it counts only if most of its family do too, or if it is large
        and `captioned` by something that no record has.
        """
        found, alone = np.zeros((2, len(families)), dtype=bool)
        for total, parts in self._blocks(families):
            is_sum = self._is_sum(total, parts)
            found |= is_sum & (parts > 1)
            alone |= is_sum & (parts == 1)
        for group_total, size, outside in self._groups(groupings):
            found |= self._is_sum(group_total, size) & outside & self._is_large
        found &= np.abs(self.values) >= _LEAST_STEPS_OF_A_SUM * self._step
        is_regular = mostly_in_family(found | alone, families) & several_in_family(found, families)
        is_evident = mostly_in_family(found, families) & found & captioned & self._is_large
        return is_evident | (is_regular & (found | alone | self._is_large))

    def totals_and_means(self, among: Bools, captioned: Bools, at_an_end: Bools) -> tuple[Bools, Bools]:
        """The lines that hold the sum, and those that hold the mean, of the lines `among`: above, below or all.

        Where chance could give a sum, the line must be `captioned` or stand `at_an_end` of the table.
        """
        sums, counts = self._running(among)
        above, below = (sums[:-1], counts[:-1]), (sums[-1] - sums[1:], counts[-1] - counts[1:])
        totals, means = np.zeros((2, len(among)), dtype=bool)
        for total, parts in (above, below, (above[0] + below[0], above[1] + below[1])):
            enough = (parts > 1) & (2 * parts > counts[-1])
            roughly = self._is_large & (np.abs(self.values - total) <= _MOST_ROUNDING * np.abs(total))
            totals |= enough & (roughly | self._is_sum(total, parts))
            means |= enough & self.rounds(total / np.maximum(parts, 1))
        is_small = np.abs(self.values) < _LEAST_STEPS_OF_A_SUM * self._step
        is_telling = captioned | (~is_small & (self._is_large | at_an_end))
        return totals & is_telling & (self.repeats <= _MOST_REPEATS), means

    @cached_property
    def is_precise(self) -> Bools:
        """The values that are written so finely, for the spread of the column, that chance rarely gives one."""
        lower, upper = np.nanquantile(self.values, [0.25, 0.75])
        is_fine = (upper - lower >= _LEAST_STEPS_OF_SPREAD * self._step) & ~np.isnan(self.values)
        return is_fine & (self.repeats <= _MOST_REPEATS)

    def statistics(self, among: Bools) -> Bools:
        """By statistic and line: whether the value is the mean, median, least, greatest, count or deviation."""
        known = self.values[among & ~np.isnan(self.values)]
        if len(known) < 2:
            known = self.values[~np.isnan(self.values)]
        figures = (known.mean(), np.median(known), known.min(), known.max(), len(known), known.std(), known.std(ddof=1))
        return np.array([self.rounds(figure) for figure in figures])

    def far_from(self, among: Bools) -> Bools:
        """The values that lie beyond those of the lines `among` by over half of their range."""
        known = self.values[among & ~np.isnan(self.values)]
        if not known.size:
            return ~np.isnan(self.values)
        margin = np.ptp(known) / 2
        return (self.values < known.min() - margin) | (self.values > known.max() + margin)


def several_in_family(found: Bools, families: Ints) -> Bools:
    """For each line, whether more than one line of its family is `found`."""
    return np.bincount(families, found)[families] > 1


def mostly_in_family(found: Bools, families: Ints) -> Bools:
    """For each line, whether at least half of the lines of its family are `found`."""
    return (2 * np.bincount(families, found) >= np.bincount(families))[families]
