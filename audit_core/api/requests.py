"""From a request to work. The command line, the Python API and the app all come through here.

`set_up` does what every command shares. The functions after it add what one command needs.
"""

import math
from dataclasses import dataclass, field, fields, replace
from typing import Any

from audit_core.api.tables import GivenTables, TableRequest
from audit_core.bounds.catching import check_must_catch
from audit_core.checks import InputError, check_between, check_choice, given, refuse
from audit_core.game.chunks import Game
from audit_core.game.play import seconds_allowed
from audit_core.game.streams import check_seed
from audit_core.hunting import confirming
from audit_core.hunting.confirming import Confirming
from audit_core.hunting.inquiry import Inquiry
from audit_core.hunting.plan import DEFAULT_RUNS, Plan
from audit_core.hunting.search import Hunt
from audit_core.privacy.claims import ADD_REMOVE, RELATIONS
from audit_core.report.wording import delta_warning
from audit_core.scenario import Scenario
from audit_core.studies.worst_pair import searched_pair
from audit_core.subjects.base import Subject
from audit_core.subjects.libraries.library import PublicLibrary
from audit_core.subjects.registry import SubjectRequest, build_subject
from audit_core.tables.battery import Battery, usual_schema
from audit_core.tables.pair import Pair, worst_case
from audit_core.tables.targets import synthetic_rows_for
from audit_core.tracing.search import Trace

_MOST_EXPOSED_ROWS = 12


@dataclass(frozen=True)
class Request:
    """What is audited, and on which tables."""

    subject: SubjectRequest
    tables: TableRequest = field(default_factory=TableRequest)
    relation: str | None = None  # by default a library's own, or else add-remove
    seed: int = 0


def request_of(*, relation: str | None = None, seed: int = 0, **keywords: Any) -> Request:
    """From those keywords of `audit` that say what is audited, and on which tables."""
    of_tables = {each.name: keywords.pop(each.name) for each in fields(TableRequest) if each.name in keywords}
    return Request(SubjectRequest(**keywords), TableRequest(**of_tables), relation, seed)


@dataclass(frozen=True)
class Setup:
    """A Request that has been checked, with its files read."""

    subject: Subject
    relation: str
    tables: GivenTables | None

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
            least_rows = subject.library.algorithms[subject.algorithm].least_rows
        schema = self.tables.schema if self.tables else usual_schema(coded=subject.takes_codes)
        # A library takes any columns, and fits a few far sooner than many. A user's code may need them all.
        may_narrow = isinstance(subject, PublicLibrary)
        return Battery(schema, self.relation, is_usual=not self.tables, least_rows=least_rows, may_narrow=may_narrow)

    @property
    def exposed(self) -> list[Pair]:
        """The user's table against itself without each of its most exposed rows."""
        if not (self.tables and self.tables.table):
            return []
        table, coded = self.tables.table, self.subject.takes_codes
        rows = [each.row for each in table.suggested(coded=coded) if each.is_exposed]
        return [table.pair(row, self.relation, coded=coded) for row in rows[:_MOST_EXPOSED_ROWS]]


def set_up(request: Request, *, searching: bool = False) -> Setup:
    """`searching` is for work over many pairs, which takes the whole of dpmm unless told otherwise."""
    check_seed(request.seed)
    subject = build_subject(request.subject, whole=searching)
    usual_relation = subject.library.relation if isinstance(subject, PublicLibrary) else ADD_REMOVE
    relation = request.relation or usual_relation
    check_choice("relation", relation, RELATIONS)
    tables = request.tables.given(coded=subject.takes_codes)
    if searching and not tables and request.tables.columns is not None:
        raise InputError("Here, columns chooses among those of data or a schema. Give one of them.")
    if tables and tables.table and request.subject.synthetic_rows is None:
        subject = replace(subject, synthetic_rows=synthetic_rows_for(tables.table.binned))
    return Setup(subject, relation, tables)


@dataclass(frozen=True)
class Staged:
    """An audit's Game, with the arguments that name its tables."""

    setup: Setup
    game: Game
    origin: dict[str, Any]


def game_for(
    request: Request, *, pair: str | None = None, out_size: int | None = None, target_row: int | None = None
) -> Staged:
    """One pair of tables, for `audit`, whose arguments these are."""
    check_choice("pair", pair or "paper", ("paper", "searched"))
    setup = set_up(request)
    subject, relation, origin = setup.subject, setup.relation, setup.origin
    if setup.tables:
        refuse("with data or a schema, which decide the tables", out_size=out_size, pair=pair)
    if setup.tables and setup.tables.table:
        table = setup.tables.table
        if target_row is None:
            target_row = table.suggested(coded=subject.takes_codes)[0].row
        origin["target_row"] = target_row
        played = table.pair(target_row, relation, coded=subject.takes_codes)
    elif pair == "searched":
        refuse("with a searched pair", out_size=out_size, target_row=target_row)
        played = searched_pair(subject, **given(columns=request.tables.columns), relation=relation, seed=request.seed)
        origin = {"pair": pair, "columns": len(played.schema)}
    else:
        refuse("without data", target_row=target_row)
        if setup.tables:
            played = Battery(setup.tables.schema, relation).paper()[0]
        else:
            played = worst_case(**given(out_size=out_size, columns=request.tables.columns), relation=relation)
    return Staged(setup, Game(Scenario(subject, played), request.seed), origin)


def hunt_for(
    request: Request,
    *,
    pair: str | None = None,
    claim: str | None = None,
    probe: str = "float",
    runs: int | None = None,
    minutes: float | None = None,
    confirm_minutes: float | None = None,
    must_catch: float | None = None,
) -> Hunt:
    """A hunt that has not begun, for `hunt`, whose arguments these are."""
    check_must_catch(must_catch)
    setup = set_up(request, searching=True)
    plan = Plan(
        subject=setup.subject,
        claim=setup.subject.claim(setup.relation, claim or ""),
        battery=setup.battery,
        exposed=setup.exposed,
        only_kind=pair or "",
        probe=probe,
        most_runs=DEFAULT_RUNS if runs is None else runs,
        seed=request.seed,
    )
    return Hunt(
        plan,
        seconds=seconds_allowed(runs, minutes),
        must_catch=must_catch,
        confirming=_confirming(setup.subject, minutes, confirm_minutes),
        origin=setup.origin | given(runs=runs, minutes=minutes, confirm_minutes=confirm_minutes, must_catch=must_catch),
        warnings=setup.cautions,
    )


def inquiry_for(
    request: Request, *, fits: int | None = None, runs: int | None = None, probe: str = "none", **hunting: Any
) -> Inquiry:
    """A trace that has not begun, and the hunt for its leads. The arguments are those of `trace`."""
    hunt = hunt_for(request, runs=runs or None, probe=probe, **hunting)
    plan = hunt.plan
    hunt.origin |= given(fits=fits, runs=runs)
    if "confirm_minutes" not in hunt.origin:
        hunt.confirming = None
    if "minutes" not in hunt.origin:
        hunt.seconds = seconds_allowed(None, None)
    trace = Trace(
        subject=plan.subject,
        claim=plan.claim,
        battery=plan.battery,
        exposed=plan.exposed,
        pair_kind=plan.only_kind,
        seconds=hunt.seconds,
        seconds_for_first=hunt.seconds if "minutes" in hunt.origin else math.inf,
        most_fits=fits,
        seed=plan.seed,
    )
    return Inquiry(trace, hunt, follows_leads=runs != 0)


def _confirming(subject: Subject, minutes: float | None, confirm_minutes: float | None) -> Confirming | None:
    if confirm_minutes is not None:
        check_between("confirm-minutes", confirm_minutes, 0, 1e6)
    stock = subject.untouched() if isinstance(subject, PublicLibrary) else None
    if not stock or confirm_minutes == 0:
        return None
    if confirm_minutes is not None:
        return Confirming(stock, 60 * confirm_minutes)
    if subject.takes_codes:  # dpmm's bare models are hunted for a quick answer, and confirmed on request
        return None
    if minutes is None:
        return Confirming(stock, 60 * confirming.DEFAULT_MINUTES)
    return Confirming(stock, 60 * minutes, within_the_hunt=True)
