"""From a FitRequest to its Subject and its tables, with the defaults that depend on them."""

from dataclasses import dataclass, replace
from typing import Any

from audit_core.errors import InputError
from audit_core.options.groups import FitRequest
from audit_core.options.tables import GivenTables, given_tables
from audit_core.present.words import delta_warning
from audit_core.privacy.claims import ADD_REMOVE
from audit_core.privacy.risk import default_delta
from audit_core.subjects.base import Subject
from audit_core.subjects.hosted.code import TableFile
from audit_core.subjects.hosted.subject import Hosted
from audit_core.subjects.libraries.library import PublicLibrary
from audit_core.subjects.registry import build_subject
from audit_core.subjects.simulated import Simulated
from audit_core.tables.battery import Battery, usual_schema
from audit_core.tables.pair import Pair
from audit_core.tables.targets import at_full_size, largest_release, synthetic_rows_for

_MOST_EXPOSED_ROWS = 12


@dataclass(frozen=True)
class Setup:
    """A FitRequest with its files read."""

    subject: Subject
    relation: str
    tables: GivenTables | None
    published_rows: int | None = None  # in a real release, where that is more than the subject's own number

    @property
    def origin(self) -> dict[str, Any]:
        """The arguments that name a user's files and their use."""
        return dict(self.tables.origin) if self.tables else {}

    @property
    def warnings(self) -> list[str]:
        """About how those files were read."""
        return list(self.tables.warnings) if self.tables else []

    @property
    def cautions(self) -> list[str]:
        """Those warnings, and one of a δ that is too large for the table."""
        table = self.tables.table if self.tables else None
        too_large = delta_warning(self.subject.delta, len(table.binned.codes)) if table else None
        return [*self.warnings, *filter(None, [too_large])]

    @property
    def battery(self) -> Battery:
        """The made-up pairs: with the user's columns, if any were given."""
        subject, least_rows = self.subject, 0
        if isinstance(subject, PublicLibrary):
            least_rows = subject.library.algorithms[subject.algorithm].rows_needed(dict(subject.options))
        schema = self.tables.schema if self.tables else usual_schema(coded=subject.takes_codes)
        # A library takes any columns, and fits a few far sooner than many. A user's code may need them all.
        may_narrow = isinstance(subject, PublicLibrary)
        return Battery(schema, self.relation, is_usual=not self.tables, least_rows=least_rows, may_narrow=may_narrow)

    @property
    def exposed(self) -> list[Pair]:
        """The user's table against itself without each of its most exposed rows. Those at full size come first."""
        if not (self.tables and self.tables.table):
            return []
        table, coded = self.tables.table, self.subject.takes_codes
        rows = [each.row for each in table.suggested(coded=coded) if each.is_exposed]
        whole = self.full_size() or [table.pair(rows[0], self.relation, coded=coded)]
        others = (table.pair(row, self.relation, coded=coded, is_whole=False) for row in rows[:_MOST_EXPOSED_ROWS])
        return list(dict.fromkeys([*whole, *others]))

    def full_size(self, target_row: int | None = None) -> list[Pair]:
        """Pairs with releases of the published size; none if the subject's own size is that.

        Code that fills a large release up with real rows is likely to take them from one end of the table. So unless
        a target is given, both ends are tried after the most exposed row.
        """
        if not (self.published_rows and self.tables and self.tables.table):
            return []
        table, coded = self.tables.table, self.subject.takes_codes
        rows = [target_row] if target_row else [table.suggested(coded=coded)[0].row, len(table.raw.frame), 1]
        pairs = (table.pair(row, self.relation, coded=coded, is_whole=row == rows[0]) for row in dict.fromkeys(rows))
        return [at_full_size(pair, self.published_rows) for pair in pairs]

    @property
    def size_unsaid(self) -> dict[str, None]:
        """For an origin. A command that named the smaller size would take it for the published one."""
        return {"synthetic_rows": None} if self.published_rows else {}


def set_up(request: FitRequest, *, searching: bool = False, for_release: bool = False) -> Setup:
    """Read the request's files, and fill in the defaults that depend on them.

    `searching` is for work over many pairs, which takes the whole of dpmm unless told otherwise. `for_release` is for
    advice on a real release, which is never a lesson, even on the paper's engines and tables.
    """
    subject = build_subject(request, whole=searching)
    usual_relation = subject.library.relation if isinstance(subject, PublicLibrary) else ADD_REMOVE
    relation = request.relation or usual_relation
    tables = given_tables(request, coded=subject.takes_codes)
    if searching and not tables and request.columns is not None:
        raise InputError("Here, columns chooses among those of data or a schema. Give one of them.")
    if tables and tables.schema.person:
        subject = replace(subject, per_person=True)
    if isinstance(subject, Hosted) and tables and tables.table and tables.table.path:
        table_file = TableFile(tables.table.path, **tables.table.raw.dialect)
        subject = replace(subject, code=replace(subject.code, table_file=table_file))
    if request.delta is None:
        is_lesson = not (for_release or tables or request.names_code)
        rows = len(tables.table.binned.codes) if tables and tables.table else 1
        subject = replace(subject, delta=default_delta(rows, is_lesson=is_lesson))
    if not (tables and tables.table and request.synthetic_rows is None):
        return Setup(subject, relation, tables)
    subject, rows = (
        replace(subject, synthetic_rows=synthetic_rows_for(tables.table.binned)),
        largest_release(tables.table.binned),
    )
    # A mechanism chooses its own size, and the simulation has no code that a user will publish with.
    is_sized = "synthetic_rows" in subject.settings() and not isinstance(subject, Simulated)
    return Setup(subject, relation, tables, rows if is_sized and rows > subject.synthetic_rows else None)
