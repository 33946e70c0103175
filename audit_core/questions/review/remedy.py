"""What a review offers where a library's rows may not be published: a correct script for the user's schema."""

from typing import Self

from audit_core.errors import given
from audit_core.options import repeat_command
from audit_core.options.setup import Setup
from audit_core.present.saved import Part
from audit_core.privacy import conversions
from audit_core.privacy.claims import REPLACE
from audit_core.questions.plan.budgets import rounded_down
from audit_core.questions.review.request import ReviewRequest
from audit_core.subjects.libraries.dpmm.about import LIBRARY as DPMM
from audit_core.subjects.libraries.library import PublicLibrary
from audit_core.subjects.libraries.recipe import MOST_ROWS_EACH, recipe_script

FILE = "remedy.py"
_REPEATED = ("data", "schema", "columns", "person", "decimal", "keep_lines", "drop_lines")


def _row_budget(epsilon: float, delta: float, rows: int) -> tuple[float, float]:
    """So many rows cost their number squared times the ρ of one. To replace a row is to remove one and add one."""
    rho = conversions.rho_from_budget(epsilon=epsilon, delta=delta) / rows**2
    return rounded_down(conversions.epsilon_from_rho(rho=rho, delta=delta)), delta


class Remedy(Part):
    """A script that encodes the table from its public schema, and fits dpmm's bare model."""

    file: str
    script: str
    """Its text. It holds the declared schema, or blanks for one, and nothing of the rows."""
    command: str
    """That reviews it."""

    @classmethod
    def of(cls, setup: Setup, request: ReviewRequest) -> Self | None:
        """None for a user's own code, and where there are no columns to write it for, or no δ to give dpmm."""
        subject, tables = setup.subject, setup.tables
        if not (isinstance(subject, PublicLibrary) and tables and subject.delta):
            return None
        table, origin = tables.table, tables.origin
        schema = tables.raw_schema
        rows = (MOST_ROWS_EACH if schema.person else 1) * (2 if setup.relation == REPLACE else 1)
        script = recipe_script(
            DPMM,
            "aim" if (subject.library.name, subject.algorithm) == ("dpmm", "aim") else "mst",
            schema,
            file=FILE,
            budget=(subject.epsilon, subject.delta),
            row_budget=_row_budget(subject.epsilon, subject.delta, rows) if rows > 1 else None,
            rows=request.synthetic_rows,
            table=origin.get("data", ""),
            dialect=table.raw.dialect if table else None,
        )
        settings = {
            "script": f"{FILE} {{data}} {{out}}",
            **{name: origin[name] for name in _REPEATED if name in origin},
        }
        settings |= {"schema": origin.get("schema", "SCHEMA.json"), "epsilon": subject.epsilon, "delta": subject.delta}
        settings |= given(relation=setup.relation, rows_per_person=request.rows_per_person, releases=request.releases)
        return cls(file=FILE, script=script, command=repeat_command.command(ReviewRequest, settings))
