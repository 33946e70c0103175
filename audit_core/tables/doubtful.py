"""Which lines of a file may be no record: totals, means, units and notes, in any language and at any place.

There is one rule. A line is doubtful when it does not fit the columns that the other lines establish:

- Against it speak its gaps, a label or a word for which its column has no room, and an amount that sums up others.
- For it speak an ordinary amount, date or identifier of its own, and a label that other records have.

No sign is enough alone. A record may be nearly empty, have a rare job, be an outlier, or equal a sum by chance.
"""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from audit_core.arrays import Bools, Ints
from audit_core.tables.column_fit import FIRST_LINES, LAST_LINES, ColumnFit
from audit_core.tables.sheet import Sheet
from audit_core.tables.summaries import Amounts, mostly_in_family, several_in_family

Cells = dict[ColumnFit, Bools]  # some cells of each column of numbers

_MOST_COLUMNS = 40  # enough to tell, and it bounds the time
_MOST_GROUPINGS = 3
_COMMON_SHARE = 0.1


def doubtful_lines(sheet: Sheet) -> list[int]:
    """The numbers, in the file, of the lines that may be no record."""
    columns = [ColumnFit(text, sheet.delimiter) for text in islice(sheet.columns.values(), _MOST_COLUMNS)]
    columns = [column for column in columns if not column.gaps.all()]
    if not columns:
        return sorted(sheet.ragged)
    with np.errstate(all="ignore"):  # the sums of huge numbers overflow, and then equal nothing
        doubtful = _misfits(columns)
    return sorted({*sheet.lines[doubtful].tolist(), *sheet.ragged})


def _misfits(columns: Sequence[ColumnFit]) -> Bools:
    def count(cells: Iterable[Bools]) -> Ints:
        return np.sum([np.zeros_like(columns[0].gaps), *cells], axis=0)

    gaps = count(column.gaps for column in columns)
    has_gaps = gaps > 0
    has_substance = (gaps <= np.median(gaps)) | (count(column.measures for column in columns) > 0)
    captioned = count(column.strangers(has_substance) for column in columns) > 0
    summaries = _summaries(columns, captioned, has_gaps)
    sums = count(summaries.values())

    records = has_substance & (sums == 0)  # the lines that establish the columns
    words = count(column.strangers(records) for column in columns if column.measures.any())
    new_label = count(column.strangers(records) for column in columns if not column.measures.any()) > 0
    against = words + new_label + has_gaps

    far = {column: column.amounts.far_from(~captioned & (sums == 0)) for column in columns if column.amounts}
    measures = count(column.measures | column.identifiers(records) for column in columns)
    own = measures - count(far[column] | summaries[column] for column in far)
    nothing_fits = (own == 0) & (count(column.known(records) for column in columns) == 0)

    is_summary = (sums > 0) & (nothing_fits | ((against > 0) & (against + sums > own)))
    is_note = (against > 1) & (nothing_fits | ((own == 0) & (count(far.values()) > 0)))
    return is_summary | is_note


def _families(columns: Sequence[ColumnFit]) -> Ints:
    """Lines are of one family if they have gaps, and texts that occur once, in the same columns."""
    marks = np.packbits([mark for column in columns for mark in (column.gaps, column.is_single)], axis=0)
    return pd.factorize(np.array([line.tobytes() for line in marks.T], dtype=object))[0]


def _summaries(columns: Sequence[ColumnFit], captioned: Bools, has_gaps: Bools) -> Cells:
    """For each column of numbers, the cells that were computed from other lines."""
    amounts = {column: column.amounts for column in columns if column.amounts}
    if not amounts:
        return {}
    families = _families(columns)
    groupings = [column.codes for column in columns if column.has_categories][:_MOST_GROUPINGS]
    lines = np.arange(len(families))
    at_an_end = (lines < FIRST_LINES) | (lines >= len(lines) - LAST_LINES)
    found = _with_totals(_of_parts(amounts, families, groupings, captioned), amounts, captioned, at_an_end)
    among = ~captioned & ~np.any(list(found.values()), axis=0)
    statistics = captioned & _holds_one_statistic(list(amounts.values()), among, has_gaps, at_an_end)
    statistics &= at_an_end | mostly_in_family(statistics, families)
    return {column: cells | (statistics & column.measures) for column, cells in found.items()}


def _of_parts(amounts: dict[ColumnFit, Amounts], families: Ints, groupings: Sequence[Ints], captioned: Bools) -> Cells:
    """The sums and means of parts of the table."""
    found = {column: numbers.subtotals(families, groupings, captioned) for column, numbers in amounts.items()}
    for labels in groupings:  # as where every subtotal has the same caption
        for column, numbers in amounts.items():
            found[column] |= numbers.subtotals(labels, (), captioned)

    is_precise = np.any([numbers.is_precise for numbers in amounts.values()], axis=0)
    means = {column: numbers.means_of_parts(families, groupings) for column, numbers in amounts.items()}
    averages = _only(means) & is_precise
    averages &= mostly_in_family(averages, families) & several_in_family(averages, families)
    has_sum = np.any(list(found.values()), axis=0)
    for column in amounts:
        found[column] |= means[column] & (averages | has_sum)
    return found


def _with_totals(found: Cells, amounts: dict[ColumnFit, Amounts], captioned: Bools, at_an_end: Bools) -> Cells:
    """What was `found`, and the sums and means of all other lines."""
    found, means = {column: cells.copy() for column, cells in found.items()}, {}
    is_precise = np.any([numbers.is_precise for numbers in amounts.values()], axis=0)
    # A mean spoils the sum below it, and a sum the mean, so each search leaves out what was found before.
    for left_out in (captioned, np.zeros_like(captioned), np.zeros_like(captioned)):
        among = ~left_out & ~np.any(list(found.values()), axis=0)
        for column, numbers in amounts.items():
            totals, means[column] = numbers.totals_and_means(among, captioned, at_an_end)
            found[column] |= totals
        # One mean is an ordinary value. It tells beside a sum, or where the line holds only means.
        tells = np.any(list(found.values()), axis=0) | (_only(means) & is_precise & at_an_end)
        for column in amounts:
            found[column] |= means[column] & tells
    return found


def _only(cells: Cells) -> Bools:
    """The lines that hold no number but these cells."""
    return np.all([marked | ~column.measures for column, marked in cells.items()], axis=0)


def _holds_one_statistic(columns: Sequence[Amounts], among: Bools, has_gaps: Bools, at_an_end: Bools) -> Bools:
    """The lines whose numbers are all medians, or all minima, and so on, in more places than chance would give."""
    agrees = np.all([column.statistics(among) | np.isnan(column.values) for column in columns], axis=0).any(axis=0)
    common = max(2, _COMMON_SHARE * len(among))
    telling = np.sum([(column.repeats <= common) & ~np.isnan(column.values) for column in columns], axis=0)
    is_precise = np.any([column.is_precise for column in columns], axis=0)
    return agrees & ((telling > 1) | ((telling == 1) & has_gaps & (at_an_end | is_precise)))
