"""The function `review`, and its result."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

from audit_core.api.following import follow_inquiry, prepare
from audit_core.api.planning import checked_epsilons, own_epsilon, planning_for, with_default_delta
from audit_core.api.requests import Request, inquiry_for, request_of, set_up
from audit_core.api.results import WithHunt
from audit_core.checks import given, refuse
from audit_core.game.workers import open_workers
from audit_core.privacy.accounting import EPSILON_RANGE
from audit_core.report.records import Record
from audit_core.report.review_records import review_record
from audit_core.reviewing import Review
from audit_core.studies.risks import Risks, Stakes
from audit_core.subjects.hashing import code_hash


class ReviewResult(WithHunt):
    """What may be published, what was found, and what was not tested. Print it for the whole story.

    Attributes:
        verdict: "none-found", "overspent", "violation" or "inconclusive".
        publish: For "rows", "model" and "files": "nothing-found", "not-tested", "not-cleared" or "do-not-publish".
        findings: A dict for each, with `standing`, `words`, `where` and `remedy`.
        spent: The largest share of the budget that the trace saw; None if it gave no ledger.
        would_catch: The least multiple of the claim that would have been caught, or None.
    """

    def __init__(self, record: Record) -> None:
        super().__init__(record)
        self.verdict: str = record["verdict"]
        self.publish: dict[str, str] = {part: ruling["advice"] for part, ruling in record["publish"].items()}
        self.findings: list[dict[str, Any]] = record["findings"]
        self.spent: float | None = record["spent"]
        self.would_catch: float | None = record["would_catch"]

    @classmethod
    def of(cls, work: Review) -> Self:
        """For a review that has ended, or was stopped."""
        return cls(review_record(work))

    def __repr__(self) -> str:
        return f"ReviewResult(verdict={self.verdict!r}, publish={self.publish})"


def _beside(epsilon: float) -> list[float]:
    """What a smaller and a larger budget would buy."""
    return [each for each in (epsilon / 2, 2 * epsilon) if EPSILON_RANGE[0] <= each <= EPSILON_RANGE[1]]


def review_for(
    request: Request,
    stakes: Stakes,
    *,
    epsilon: float | None = None,
    delta: float | None = None,
    epsilons: Sequence[float] | None = None,
    claim: str | None = None,
    must_catch: float | None = None,
    probe: str = "float",
    **hunting: Any,
) -> Review:
    """A review that has not begun. The arguments are those of `review`; the budget in `request` is not read."""
    bins, asked = request.tables.bins, replace(request.subject, **given(delta=delta))
    request = replace(request, subject=asked, tables=request.tables.read_once())
    setup = set_up(request, searching=True)
    table = setup.tables.table if setup.tables else None
    if not table:
        refuse("without data", epsilons=epsilons)
    subject = (with_default_delta(setup) if delta is None else setup).subject
    risks = Risks(delta=subject.delta, stakes=stakes, subject=subject, relation=setup.relation, kind=claim or "")
    epsilon = own_epsilon(epsilon, risks)
    request = replace(request, subject=replace(asked, epsilon=epsilon, delta=subject.delta))

    inquiry = inquiry_for(request, claim=claim, probe=probe, must_catch=must_catch, **hunting)
    inquiry.hunts_everywhere = True
    planning = planning_for(
        replace(setup, subject=replace(subject, epsilon=epsilon)),
        stakes,
        claim=claim,
        epsilons=_beside(epsilon) if epsilons is None else checked_epsilons(epsilons),
        synthetic_rows=asked.synthetic_rows,
        seed=request.seed,
    )
    unusual = {name: value for name, value in vars(stakes).items() if value != getattr(Stakes, name)}
    return Review(
        inquiry=inquiry,
        planning=planning,
        code=code_hash(subject, asked.synthesizer or asked.mechanism),
        seconds=inquiry.template.seconds,
        must_catch=must_catch,
        origin=unusual | given(bins=bins, epsilons=None if epsilons is None else list(epsilons)),
    )


def review(
    mechanism: Any = None,
    *,
    epsilon: float | None = None,
    delta: float | None = None,
    rows_per_person: int = 1,
    releases: int = 1,
    base_rate: float = Stakes.base_rate,
    tolerable_accuracy: float | None = None,
    tolerable_inference: float | None = None,
    epsilons: Sequence[float] | None = None,
    pair: str | None = None,
    claim: str | None = None,
    probe: str = "float",
    must_catch: float | None = None,
    runs: int | None = None,
    minutes: float | None = None,
    confirm_minutes: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
    progress: bool = False,
    **subject_and_tables: Any,
) -> ReviewResult:
    """May we publish? Trace, plan and hunt for one generator, table and budget, and give one report for a board.

    The keywords are those of `hunt` and of `plan`, such as `synthesizer`, `data` and `rows_per_person`.

    Args:
        epsilon: The default is the largest for the tolerable risk, if one is given, or else 1.
        delta: The default is well below one over the rows of `data`, or 0.01 without it.
        epsilons: The values of ε whose accuracy is shown besides; by default half and twice `epsilon`.
        must_catch: No pass unless this multiple of the claim would have been caught. Code that the trace cannot
            follow can pass only with this, by the hunt.
        minutes: For all three parts together; ten by default.
        confirm_minutes: For showing each proved leak on a library's untouched code; none by default.
    """
    stakes = Stakes(
        rows_per_person=rows_per_person,
        releases=releases,
        base_rate=base_rate,
        tolerable_accuracy=tolerable_accuracy,
        tolerable_inference=tolerable_inference,
    )
    work = review_for(
        request_of(mechanism=mechanism, **subject_and_tables),
        stakes,
        epsilon=epsilon,
        delta=delta,
        epsilons=epsilons,
        pair=pair,
        claim=claim,
        probe=probe,
        must_catch=must_catch,
        runs=runs,
        minutes=minutes,
        confirm_minutes=confirm_minutes,
    )
    prepare(work.inquiry.trace.subject)
    with open_workers(jobs, scheduler or "") as workers:
        follow_inquiry(work.steps(workers, fresh=fresh), progress=progress)
    return ReviewResult.of(work)
