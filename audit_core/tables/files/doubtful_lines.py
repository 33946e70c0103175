"""Which lines of a file may be no record: totals, means, units and notes, in any language and at any place.

A line is doubtful when it adds up the others, or when it has a caption and is no full record: it has gaps that the
records do not have, or holds nothing but words, or only statistics. A caption is a text that its column has no room
for. An odd person may be asked about too, which costs less than a note that is audited as a person.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from audit_core.arrays import Bools, Floats, Ints
from audit_core.tables.files.dates import looks_like_date
from audit_core.tables.files.numbers import is_missing, rough_numbers
from audit_core.tables.files.sheet import Sheet

_MOST_COLUMNS = 40  # enough to tell, and it bounds the time
_FEW_LINES = 8  # as many as a footer has
_RARE_SHARE = 0.05
_LEAST_TOTAL = 20  # in whole numbers; 3 is 1 + 1 + 1 by chance too often
_ROUNDING_OF_TOTAL, _ROUNDING_OF_SUBTOTALS = 0.01, 0.0005
# A text's form: "Ann O'Neil" and "Bo van Dam" are both "A A", and "Person07" is "A9".
_FORM = ((r"\p{Ll}[\pL\pM'’.-]*", "a"), (r"[\p{Lu}\p{Lo}][\pL\pM'’.-]*", "A"), (r"\d+", "9"), (r"A( [aA])* A", "A A"))


@dataclass(frozen=True, eq=False)
class _Column:
    """Each field has one entry for each line."""

    gaps: Bools
    numbers: Floats  # all NaN, unless this is a column of numbers
    measures: Bools  # the numbers of a column of numbers, or the dates of one of dates
    kinds: Ints  # equal for equal labels. Names and identifiers, which do not recur, go by their form
    has_labels: bool


def _column(text: pa.ChunkedArray, delimiter: str) -> _Column:
    encoded = text.combine_chunks().dictionary_encode()
    distinct, codes = pa.chunked_array([encoded.dictionary]), encoded.indices.to_numpy()
    gaps = is_missing(distinct)[codes]

    def is_most(cells: Bools) -> bool:
        return bool(2 * cells.sum() > (~gaps).sum())

    numbers = rough_numbers(distinct, delimiter)[codes]
    if is_most(~np.isnan(numbers)):
        return _Column(gaps, numbers, ~np.isnan(numbers), codes, has_labels=False)
    no_numbers = np.full(len(codes), np.nan)
    if is_most(dates := looks_like_date(distinct)[codes]):
        return _Column(gaps, no_numbers, dates, codes, has_labels=False)
    has_labels = is_most((np.bincount(codes)[codes] > 1) & ~gaps)
    if not has_labels:
        forms = encoded.dictionary
        for pattern, replacement in _FORM:
            forms = pc.replace_substring_regex(forms, pattern, replacement)
        codes = forms.dictionary_encode().indices.to_numpy()[codes]
    return _Column(gaps, no_numbers, np.zeros_like(gaps), codes, has_labels)


def doubtful_lines(sheet: Sheet) -> list[int]:
    """The numbers, in the file, of the lines that may be no record."""
    columns = [_column(text, sheet.delimiter) for text in islice(sheet.columns.values(), _MOST_COLUMNS)]
    gaps = np.array([column.gaps for column in columns])
    gap_counts = gaps.sum(axis=0)
    is_full = gap_counts <= np.median(gap_counts)
    captions = [_captions(column, is_full) for column in columns]
    captioned = np.any(captions, axis=0)
    labelled = np.any([each.has_labels & ~each.gaps & ~own for each, own in zip(columns, captions, strict=True)], 0)

    with np.errstate(all="ignore"):  # the sums of huge numbers overflow, and then equal nothing
        sums = _sums(columns, captions, may_be_total=captioned | ~labelled | ~is_full)
        marked = captioned | _is_set_apart(sheet.lines)
        records = ~marked & ~sums
        doubtful = sums | (marked & _holds_statistics(columns, ~captioned & ~sums))
    if records.any():
        has_new_gap = gaps[~gaps[:, records].any(axis=1)].any(axis=0)
        is_half_empty = (2 * gap_counts >= len(columns)) & (gap_counts > np.quantile(gap_counts[records], 0.9))
        measured = np.any([column.measures for column in columns], axis=0)
        only_words = ~measured & ~labelled & measured[records].all()
        doubtful |= marked & (has_new_gap | is_half_empty | only_words)
    return sorted({*sheet.lines[doubtful].tolist(), *sheet.ragged})


def _captions(column: _Column, is_full: Bools) -> Bools:
    """The texts of a kind that no other full line has. A column with many such, as of free text, has room for any."""
    texts = ~column.gaps & ~column.measures
    on_other_full_lines = np.bincount(column.kinds, is_full & texts)[column.kinds] - is_full
    new = texts & (on_other_full_lines == 0) & (np.bincount(column.kinds)[column.kinds] <= _FEW_LINES)
    is_rare = new.sum() <= max(_FEW_LINES, _RARE_SHARE * len(new)) and 2 * new.sum() <= (~column.gaps).sum()
    # Whatever else the column holds, a text that stands on a nearly empty last line is new to it.
    return new if is_rare else new & ~is_full & (np.arange(len(new)) >= len(new) - _FEW_LINES)


def _is_set_apart(lines: Ints) -> Bools:
    """The last few lines, if a blank one parts them from a table that has no others."""
    after_blank = np.diff(lines, prepend=lines[0]) > 1
    below = np.cumsum(after_blank) > 0
    return below & (below.sum() <= min(_FEW_LINES, len(lines) / 2))


def _sums(columns: Sequence[_Column], captions: Sequence[Bools], *, may_be_total: Bools) -> Bools:
    """The lines whose numbers add up to those of all others: a total alone, or subtotals together.

    Subtotals are lines that look alike, by a label, by having a caption or by a gap. They stand for many records, so
    they are larger than those. A grand total repeats the sum once more, among them or apart from them.
    """
    found, captioned = np.zeros_like(may_be_total), np.any(captions, axis=0)
    groupings = [np.where(column.gaps, 0, np.where(column.measures, 1, column.kinds + 2)) for column in columns]
    groupings += [own.astype(int) for own in captions]
    groupings = [groups for groups in groupings if groups.min() < groups.max()]
    for column in columns:
        values: Floats = np.nan_to_num(column.numbers)
        whole, count = values.sum(), np.count_nonzero(values)
        if count < 3 or (abs(whole) < 2 * _LEAST_TOTAL and not (values % 1).any()):
            continue
        is_large = np.abs(values) > np.quantile(np.abs(values[values != 0]), 0.5)
        for rest in (whole - values, values[~captioned].sum() - values * ~captioned):  # a mean would spoil the first
            found |= is_large & may_be_total & _is_near(values, rest, _ROUNDING_OF_TOTAL)
        grand = is_large & _is_near(values, whole / 3, _ROUNDING_OF_SUBTOTALS)
        for groups in groupings:
            sums = np.bincount(groups, values * ~grand).astype(float)
            sizes = np.bincount(groups, (values != 0) & ~grand)
            others = whole - values[grand].sum() - sums
            are_subtotals = _is_near(sums, others, _ROUNDING_OF_SUBTOTALS) & (sizes > 1) & (3 * sizes <= count)
            if are_subtotals.any():
                found |= (are_subtotals[groups] & (values != 0)) | grand
    return found


def _is_near(values: Floats, exact: Floats | float, share: float) -> Bools:
    return np.abs(values - exact) <= share * np.abs(values)


def _holds_statistics(columns: Sequence[_Column], records: Bools) -> Bools:
    """The lines whose numbers are all means of the `records`, or all medians, and so on, as far as they are written.

    A record may hold one such value by chance. So it takes two, in columns of many values, or else a mean.
    """
    agree, telling = np.ones((7, len(records)), dtype=bool), np.zeros(len(records), dtype=int)
    for column in columns:
        values, present = column.numbers, ~np.isnan(column.numbers)
        if len(known := values[records & present]) < 2:
            continue
        figures = (known.mean(), np.median(known), known.min(), known.max(), len(known), known.std(), known.std(ddof=1))
        last_digit = np.select([values % 1 == 0, values.round(1) == values], [1, 0.1], 0.01)
        agree &= np.array([np.abs(values - figure) <= 0.501 * last_digit for figure in figures]) | ~present
        telling += present & (len(np.unique(known)) > _FEW_LINES)
    return (agree[0] & (telling > 0)) | (agree.any(axis=0) & (telling > 1))
