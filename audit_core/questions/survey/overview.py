"""Which library should I use, and how? One line for each library of a survey."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING

from audit_core.privacy.verdict import Verdict
from audit_core.questions.survey.words import STANDINGS

if TYPE_CHECKING:
    from audit_core.questions.survey.result import Survey
    from audit_core.questions.survey.rows import SurveyRow

_GRAVEST_FIRST = list(Verdict)


@dataclass(frozen=True, kw_only=True)
class Overview:
    """One library's rows, summed up."""

    name: str
    rows: list[SurveyRow]
    standing: Verdict  # the gravest at its defaults
    clean: list[SurveyRow]  # for each algorithm that has one, the first row in which nothing was found

    @property
    def verdict(self) -> str:
        """Of its first documented call."""
        return f"{STANDINGS[self.standing]} at its defaults"

    @property
    def advice(self) -> str:
        """The calls in which nothing was found."""
        if not self.clean:
            return "No call came out clean."
        by_call: dict[str, list[str]] = {}
        for row in self.clean:
            usual = "the adjusted settings" if row.is_adjusted else "the defaults"
            by_call.setdefault(row.call or usual, []).append(row.algorithm)
        return " ".join(f"Clean for {', '.join(algorithms)}: {call}." for call, algorithms in by_call.items())


def _overview(rows: list[SurveyRow]) -> Overview:
    at_defaults = [row.standing for row in rows if not row.is_adjusted]
    clean: dict[str, SurveyRow] = {}
    for row in rows:
        if row.standing == Verdict.NONE_FOUND:
            clean.setdefault(row.algorithm, row)
    return Overview(
        name=f"{rows[0].library} {rows[0].version}",
        rows=rows,
        standing=min(at_defaults, key=_GRAVEST_FIRST.index, default=Verdict.INCONCLUSIVE),
        clean=list(clean.values()),
    )


def overviews(survey: Survey) -> list[Overview]:
    """Those with a clean call come first, and among them those that need no adjusting."""
    found = [_overview(list(rows)) for _, rows in groupby(survey.rows, key=lambda row: row.library)]
    return sorted(found, key=lambda each: (not each.clean, -_GRAVEST_FIRST.index(each.standing)))
