"""The function `hunt`, and the work that it asks for."""

from audit_core.errors import given
from audit_core.game.play.play import seconds_allowed
from audit_core.game.play.workers import open_workers
from audit_core.limits import DEFAULT_HUNT_RUNS
from audit_core.options.groups import FitRequest
from audit_core.options.keywords import with_keywords_of
from audit_core.options.setup import set_up
from audit_core.present.progress import follow, prepare, say
from audit_core.present.words import duration
from audit_core.questions.hunt import confirmation
from audit_core.questions.hunt.confirmation import ConfirmationPlan
from audit_core.questions.hunt.hunt import Hunt
from audit_core.questions.hunt.hunt_plan import HuntPlan
from audit_core.questions.hunt.request import HuntRequest
from audit_core.questions.hunt.result import HuntResult
from audit_core.questions.hunt.status import hunt_status
from audit_core.subjects.base import Subject
from audit_core.subjects.libraries.library import PublicLibrary


@with_keywords_of(HuntRequest)
def hunt(request: HuntRequest) -> HuntResult:
    """Try many pairs of tables, and report each event that gives a target away. It may be stopped at any moment.

    The pairs get the columns of `data` or `schema`, and the most exposed rows of `data` are tried as targets too.
    """
    search = hunt_for(request)
    prepare(search.plan.subject)
    with open_workers(request.jobs, request.scheduler or "") as workers:
        if request.progress and (seconds := min(search.plan.usual_seconds / workers.jobs, search.seconds)) > 10:
            say(f"This hunt will take about {duration(seconds)}. Ctrl-C stops it, and what it has found stands.")
        follow(search.steps(workers, fresh=request.fresh), hunt_status, progress=request.progress)
    return HuntResult.of(search)


def hunt_for(request: HuntRequest) -> Hunt:
    """A hunt that has not begun."""
    setup, runs, minutes = set_up(request, searching=True), request.runs, request.minutes
    plan = HuntPlan(
        subject=setup.subject,
        claim=setup.subject.claim(setup.relation, request.claim or ""),
        battery=setup.battery,
        exposed=setup.exposed,
        only_kind=request.pair or "",
        probe=request.probe,
        most_runs=DEFAULT_HUNT_RUNS if runs is None else runs,
        seed=request.seed,
    )
    return Hunt(
        plan,
        seconds=seconds_allowed(runs, minutes),
        must_catch=request.must_catch,
        confirming=_confirming(setup.subject, minutes, request.confirm_minutes),
        origin=setup.origin
        | setup.size_unsaid
        | given(runs=runs, minutes=minutes)
        | request.beyond(FitRequest, but=("pair", "probe", "fresh")),
        warnings=setup.cautions,
    )


def _confirming(subject: Subject, minutes: float | None, confirm_minutes: float | None) -> ConfirmationPlan | None:
    stock = subject.untouched() if isinstance(subject, PublicLibrary) else None
    if not stock or confirm_minutes == 0:
        return None
    if confirm_minutes is not None:
        return ConfirmationPlan(stock, 60 * confirm_minutes)
    if subject.takes_codes:  # dpmm's bare models are hunted for a quick answer, and confirmed on request
        return None
    if minutes is None:
        return ConfirmationPlan(stock, 60 * confirmation.DEFAULT_MINUTES)
    return ConfirmationPlan(stock, 60 * minutes, within_the_hunt=True)
