"""Which library should I use, and how? One line for each library of a survey."""

from dataclasses import dataclass
from itertools import groupby

from audit_core.bounds.verdict import INCONCLUSIVE, NONE_FOUND, VIOLATION
from audit_core.report.records import Record
from audit_core.report.survey_records import DEFAULTS, standing_of
from audit_core.report.survey_words import STANDINGS
from audit_core.tracing.search import OVERSPENT

_GRAVEST_FIRST = (VIOLATION, OVERSPENT, INCONCLUSIVE, NONE_FOUND)


@dataclass(frozen=True, kw_only=True)
class Overview:
    """One library's rows, summed up."""

    name: str
    rows: list[Record]
    standing: str  # the gravest at its defaults
    clean: list[Record]  # for each algorithm that has one, the first row in which nothing was found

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
            usual = "the defaults" if row["settings"] == DEFAULTS else "the adjusted settings"
            by_call.setdefault(row.get("call", usual), []).append(row["algorithm"])
        return " ".join(f"Clean for {', '.join(algorithms)}: {call}." for call, algorithms in by_call.items())


def _overview(rows: list[Record]) -> Overview:
    at_defaults = [standing_of(row) for row in rows if row["settings"] == DEFAULTS]
    clean: dict[str, Record] = {}
    for row in rows:
        if standing_of(row) == NONE_FOUND:
            clean.setdefault(row["algorithm"], row)
    return Overview(
        name=f"{rows[0]['library']} {rows[0]['version']}",
        rows=rows,
        standing=min(at_defaults, key=_GRAVEST_FIRST.index, default=INCONCLUSIVE),
        clean=list(clean.values()),
    )


def overviews(record: Record) -> list[Overview]:
    """Those with a clean call come first, and among them those that need no adjusting."""
    found = [_overview(list(rows)) for _, rows in groupby(record["rows"], key=lambda row: row["library"])]
    return sorted(found, key=lambda each: (not each.clean, -_GRAVEST_FIRST.index(each.standing)))
