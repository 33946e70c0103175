"""What the lines of a file establish about one column, and how each cell stands to that."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from audit_core.arrays import Bools, Ints
from audit_core.tables.dates import looks_like_date
from audit_core.tables.numbers import is_missing, rough_numbers
from audit_core.tables.summaries import Amounts

# A text's form: "Ann O'Neil" and "Bo van Dam" are both "a a", and "Person07" is "a9".
_FORM = ((r"[\pL\pM]+([-'’.][\pL\pM]+)*\.?", "a"), (r"\d+", "9"), (r"a( a){1,3}", "a a"))
FIRST_LINES, LAST_LINES = 2, 6  # where the summaries of a whole table stand
_RARE_SHARE = 0.05  # of the lines
_RARE_FORM = 0.01


@dataclass(frozen=True, eq=False)
class ColumnFit:
    """Every property has one entry for each line."""

    text: pa.ChunkedArray
    delimiter: str

    @cached_property
    def _encoded(self) -> pa.DictionaryArray:
        return self.text.combine_chunks().dictionary_encode()

    @cached_property
    def codes(self) -> Ints:
        """Equal for equal cells."""
        return self._encoded.indices.to_numpy()

    @cached_property
    def _distinct(self) -> pa.ChunkedArray:
        return pa.chunked_array([self._encoded.dictionary])

    @cached_property
    def gaps(self) -> Bools:
        """The cells that hold nothing."""
        return is_missing(self._distinct)[self.codes]

    def _is_most(self, cells: Bools) -> bool:
        return bool(2 * cells.sum() > (~self.gaps).sum())

    @cached_property
    def amounts(self) -> Amounts | None:
        """Its numbers, if that is what the column holds."""
        values = rough_numbers(self._distinct, self.delimiter)[self.codes]
        present = ~np.isnan(values)
        return Amounts(values) if present.sum() > 1 and self._is_most(present) else None

    @cached_property
    def measures(self) -> Bools:
        """The numbers of a column of numbers, or the dates of one of dates. A column of labels has none."""
        if self.amounts:
            return ~np.isnan(self.amounts.values)
        dates = looks_like_date(self._distinct)[self.codes]
        return dates & self._is_most(dates)

    @cached_property
    def is_single(self) -> Bools:
        """The texts that no other line has."""
        return (np.bincount(self.codes)[self.codes] == 1) & ~self.gaps & ~self.measures

    @cached_property
    def has_categories(self) -> bool:
        """Whether it holds labels, most of which recur. Names and identifiers do not."""
        return not self.measures.any() and self._is_most(~self.is_single & ~self.gaps)

    @cached_property
    def _forms(self) -> tuple[Ints, Bools]:
        """A code for each cell's form, and whether that form has more than words in it."""
        forms = self._encoded.dictionary
        for pattern, replacement in _FORM:
            forms = pc.replace_substring_regex(forms, pattern, replacement)
        is_identifier = pc.match_substring_regex(forms, "[9@]").to_numpy(zero_copy_only=False)
        return forms.dictionary_encode().indices.to_numpy()[self.codes], is_identifier[self.codes]

    def _held_by_others(self, codes: Ints, among: Bools) -> Ints:
        counted = among & ~self.gaps
        return np.bincount(codes, counted).astype(int)[codes] - counted

    def known(self, among: Bools) -> Bools:
        """The texts that another of the lines `among` has too."""
        return (self._held_by_others(self.codes, among) > 0) & ~self.gaps & ~self.measures

    def _has_usual_form(self, among: Bools) -> Bools:
        lengths = pc.utf8_length(self._distinct).to_numpy()[self.codes]
        fits = lengths <= 2 * np.quantile(lengths[~self.gaps], 1 - _RARE_SHARE, method="lower")
        return fits & (self._held_by_others(self._forms[0], among) >= _RARE_FORM * np.sum(among & ~self.gaps))

    def identifiers(self, among: Bools) -> Bools:
        """The cells that are built like the column's other identifiers, as Person07 or an e-mail address is."""
        if self.measures.any() or self.has_categories or self.gaps.all():
            return np.zeros_like(self.gaps)
        return self._forms[1] & self._has_usual_form(among) & ~self.gaps

    def strangers(self, among: Bools) -> Bools:
        """The texts for which the lines `among` leave no room.

        That is a word among numbers or dates, a new label where hardly any is new, or else one of an unusual form.
        """
        new = ~self.gaps & ~self.measures & ~self.known(among)
        if self.measures.any() or not new.any():
            return new
        body = len(new) - min(LAST_LINES, len(new) // 8)  # a footer may bring several new labels
        if self.has_categories and np.sum((new & among)[:body]) <= 1 + _RARE_SHARE * among.sum():
            return new
        return new & ~self._has_usual_form(among)
