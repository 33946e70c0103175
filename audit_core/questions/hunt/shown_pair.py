"""The smallest pair of tables that shows a finding, as far as its rows may be shown."""

from enum import StrEnum
from itertools import groupby
from typing import Any, NamedTuple, Self

from pydantic import model_validator

from audit_core.present.saved import Count, Part
from audit_core.questions.hunt.findings import Proof
from audit_core.questions.hunt.words import event_words
from audit_core.tables import disclosure
from audit_core.tables.pair import Pair

_MOST_SHOWN_ROWS = 4  # on each side of the target


class RowRole(StrEnum):
    """Which of the two tables hold a row: only that with the target, both, or only that without it."""

    TARGET = "target"
    SHARED = "shared"
    SUBSTITUTE = "substitute"


class PairRow(Part):
    """A row, or several that follow each other."""

    role: RowRole
    count: Count
    values: list[Any] | None
    """One for each column. None stands for rows that are left out."""


class ShownRow(NamedTuple):
    """One line of a finding's table, as text."""

    mark: str
    cells: list[str]
    is_target: bool = False


class ShownPair(Part):
    """The smallest pair of tables that still showed a leak."""

    tables: str
    """The pair, in words."""
    event: str = ""
    """What happens more often on one of its sides."""
    columns: list[str]
    rows: list[PairRow]

    @model_validator(mode="after")
    def _rows_fit_the_columns(self) -> Self:
        if any(row.values is not None and len(row.values) != len(self.columns) for row in self.rows):
            raise ValueError("each row needs one value for each column")
        return self

    @classmethod
    def of(cls, finding: Proof) -> Self | None:
        """None if it has real rows."""
        pair, event = finding.smallest or (finding.trial.pair, finding.event)
        if not disclosure.may_show_rows(pair):
            return None
        return cls(
            tables=pair.description, event=event_words(event, pair), columns=[*pair.schema.names], rows=_rows(pair)
        )

    @property
    def sides(self) -> dict[str, list[ShownRow]]:
        """The table without the target and that with it, by their titles."""
        marks = {RowRole.TARGET: "target", RowRole.SUBSTITUTE: "in its place"}

        def line(row: PairRow) -> ShownRow:
            if row.values is None:
                return ShownRow(f"{row.count:,} more", ["…"] * len(self.columns))
            mark = f"{row.count:,} × " * (row.count > 1) + marks.get(row.role, "")
            cells = ["missing" if value is None else str(value) for value in row.values]
            return ShownRow(mark.strip(), cells, row.role is RowRole.TARGET)

        lacking = {"Without the target": RowRole.TARGET, "With the target": RowRole.SUBSTITUTE}
        return {title: [line(row) for row in self.rows if row.role != role] for title, role in lacking.items()}


def _rows(pair: Pair) -> list[PairRow]:
    """Equal neighbours are counted once, and the middle of a long table is left out."""

    def row(values: tuple[float, ...], role: RowRole, count: int = 1) -> PairRow:
        return PairRow(role=role, count=count, values=list(map(disclosure.shown_value, pair.schema, values)))

    def shared(part: slice, role: RowRole = RowRole.SHARED) -> list[PairRow]:
        groups = [(values, len(list(same))) for values, same in groupby(map(tuple, pair.values[part].tolist()))]
        rows = [row(values, role, count) for values, count in groups[:_MOST_SHOWN_ROWS]]
        if more := sum(count for _, count in groups[_MOST_SHOWN_ROWS:]):
            rows.append(PairRow(role=role, count=more, values=None))
        return rows

    people = [row(tuple(pair.target), RowRole.TARGET)]
    if pair.substitute:
        people.append(row(pair.substitute, RowRole.SUBSTITUTE, len(pair.places)))
    end = len(pair.values) - len(pair.further)
    return [
        *shared(slice(pair.position)),
        *people,
        *shared(slice(pair.position + 1, end)),
        *shared(slice(end, None), RowRole.TARGET),
    ]
