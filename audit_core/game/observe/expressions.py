"""A feature as Python for a stand-alone script: its kind's expression, filled in for one Scenario.

The script has `rows`, `numbers`, `released` (each number by its name), `files` (their bytes), `schema` and `nan`.
"""

import math
import sys
from collections.abc import Sequence
from string import Formatter

import numpy as np

from audit_core.game.observe import text
from audit_core.game.observe.counts import cell_names, has_few_cells, matched_cliques
from audit_core.game.observe.features import feature_named
from audit_core.game.observe.rows import RowObserver
from audit_core.game.scenario import Scenario
from audit_core.subjects.releases import clique_label
from audit_core.tables import disclosure
from audit_core.tables.schema import CATEGORY, DATE, NUMBER, Column

_FAR = 1e10  # times a value: beyond any bin's edge


def literal(column: Column, value: float) -> str:
    """A made-up row's value."""
    shown = disclosure.shown_value(column, value)
    if shown is None:
        return "nan"
    return f"pd.Timestamp({shown!r})" if column.kind == DATE else repr(shown)


class Terms:
    """Each field of an expression is a method here. One that cannot be written raises LookupError."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._schema = scenario, scenario.pair.schema
        self._columns = dict(zip(self._schema.names, self._schema, strict=True))
        self._targets = dict(zip(self._schema.names, scenario.pair.target, strict=True))
        self._edges = {self._schema.names[at]: edges for at, edges in RowObserver(scenario).edges.items()}

    def python(self, name: str) -> str | None:
        """The expression for the feature of this name, or None if it is too involved for a script."""
        feature = feature_named(name)
        fields = [field for _, field, _, _ in Formatter().parse(feature.kind.python) if field]
        try:
            return feature.kind.python.format_map({field: getattr(self, field)(feature.of) for field in fields}) or None
        except LookupError:
            return None

    def of(self, of: str) -> str:
        """What the feature is of, as a string."""
        return repr(of)

    def inner(self, name: str) -> str:
        """Another feature."""
        if python := self.python(name):
            return python
        raise LookupError(name)

    def first(self, of: str) -> str:
        """A released number's name. A script keeps only the first measurement of each marginal."""
        if "#" in of:
            raise LookupError(of)
        return repr(of)

    def column(self, name: str) -> str:
        """A declared column of the synthetic rows."""
        return f"rows[{self._columns[name].name!r}]"

    def numbers(self, name: str) -> str:
        """The same, if it holds numbers."""
        if not (self._columns[name].is_coded or self._columns[name].kind == NUMBER):
            raise LookupError(name)
        return self.column(name)

    def target(self, name: str) -> str:
        """The target's value in a column."""
        return literal(self._columns[name], self._targets[name])

    def codes(self, cell: str) -> str:
        """The list of codes that a cell's name stands for."""
        if not has_few_cells(self._schema):
            raise LookupError(cell)
        sizes = self._schema.sizes
        return repr(list(dict(zip(cell_names("", sizes), np.ndindex(sizes), strict=True))[cell]))

    def like_target(self, label: str) -> str:
        """For each row, whether it is like the target on a marginal, or on all columns."""
        names = self._schema.names
        groups: dict[str, Sequence[str]] = {f"{len(names)}_columns": names}
        for clique in matched_cliques(self._scenario):
            group = [names[at] for at in clique]
            groups[clique_label(group)] = group
        return " & ".join(map(self._is_like_target, groups[label]))

    def likeness(self, _: str) -> str:
        """For each row, in how many columns it is like the target."""
        return f"sum([{', '.join(map(self._is_like_target, self._schema.names))}])"

    def encodings(self, name: str) -> str:
        """The ways in which a file may hold the target's value."""
        column, value = self._columns[name], self._targets[name]
        if column.kind == CATEGORY and not column.is_coded:  # the script may know the label by another name
            return f"[str({self.target(name)}).encode(codec) for codec in ('utf-8', 'utf-32-le')]"
        return repr(sorted(text.encodings(column, value)))

    def _is_like_target(self, name: str) -> str:
        column, value, values = self._columns[name], self._targets[name], self.column(name)
        if math.isnan(value):
            return f"{values}.isna()"
        if column.is_coded:
            return f"({values}.round() == {self.target(name)})"
        if column.kind == CATEGORY:
            return f"({values} == {self.target(name)})"
        if column.kind == DATE:
            raise LookupError(name)
        far = min(_FAR * (1 + abs(float(value))), sys.float_info.max)
        edges, at = np.r_[-far, self._edges[name], far], np.searchsorted(self._edges[name], value)
        return f"{values}.between({float(edges[at])!r}, {float(edges[at + 1])!r}, inclusive='right')"
