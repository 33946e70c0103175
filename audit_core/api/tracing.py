"""The function `trace`, and its result."""

from typing import Any, Self

from audit_core.api.following import follow_inquiry, prepare
from audit_core.api.requests import inquiry_for, request_of
from audit_core.api.results import WithHunt
from audit_core.game.workers import open_workers
from audit_core.hunting.inquiry import Inquiry
from audit_core.report.records import Record
from audit_core.report.trace_records import trace_record


class TraceResult(WithHunt):
    """A trace's verdict and its ledger. Print it for the whole story.

    Attributes:
        verdict: "none-found", "overspent", "violation" or "inconclusive".
        spent: The largest share of the budget on any pair of tables: of ρ, or of ε under an (ε, δ) claim. None if no
            pair gave a ledger.
        fits: How often the generator was fitted for the trace.
        steps: The ledger: a dict for each noisy line, with `where`, `calls`, `kind`, `scale`, `moved` and `share`.
        findings: A dict for each overspend, lead or proved leak, with `where`, `source` and `remedy`.
    """

    def __init__(self, record: Record) -> None:
        super().__init__(record)
        self.verdict: str = record["verdict"]
        self.spent: float | None = record["spent"]
        self.fits: int = record["fits"]
        self.steps: list[dict[str, Any]] = record["steps"]
        self.findings: list[dict[str, Any]] = record["findings"]

    @classmethod
    def of(cls, inquiry: Inquiry) -> Self:
        """For a trace that has ended, or was stopped."""
        return cls(trace_record(inquiry))

    def __repr__(self) -> str:
        spent = None if self.spent is None else round(self.spent, 4)
        return f"TraceResult(verdict={self.verdict!r}, spent={spent}, fits={self.fits})"


def trace(
    mechanism: Any = None,
    *,
    pair: str | None = None,
    claim: str | None = None,
    fits: int | None = None,
    runs: int | None = None,
    minutes: float | None = None,
    confirm_minutes: float | None = None,
    probe: str = "none",
    jobs: int | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
    progress: bool = False,
    **subject_and_tables: Any,
) -> TraceResult:
    """Charge each noisy step of a generator exactly, from a few fits, and find what escapes the noise.

    A fit is recorded, and replayed on a table that differs by one record. The code needs no change, but it must fit
    in one process. All other keywords, such as `synthesizer`, `data` and `epsilon`, are those of `hunt`.

    Args:
        pair: Trace one kind of pair only, such as "paper". By default all are, and then the worst is made worse.
        fits: The most fits, at least 3. The most telling pair comes first.
        runs: The most runs on the pair of each lead, in the hunt that follows. 0 leaves the leads unproved.
        minutes: For the trace and that hunt together. By default ten, but the first pair is always finished.
        confirm_minutes: For showing each proved lead on a library's untouched code; none by default.
        probe: "float" lets that hunt read the low-order bits of released numbers too.
    """
    inquiry = inquiry_for(
        request_of(mechanism=mechanism, **subject_and_tables),
        pair=pair,
        claim=claim,
        fits=fits,
        runs=runs,
        minutes=minutes,
        confirm_minutes=confirm_minutes,
        probe=probe,
    )
    prepare(inquiry.trace.subject)
    with open_workers(jobs, scheduler or "") as workers:
        follow_inquiry(inquiry.steps(workers, fresh=fresh), progress=progress)
    return TraceResult.of(inquiry)
