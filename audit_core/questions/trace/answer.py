"""The function `trace`, and the work that it asks for."""

import math

from audit_core.errors import given
from audit_core.game.play.play import seconds_allowed
from audit_core.game.play.workers import open_workers
from audit_core.options.keywords import with_keywords_of
from audit_core.present.progress import follow, prepare
from audit_core.questions.hunt.answer import hunt_for
from audit_core.questions.hunt.request import HuntRequest, SearchRequest
from audit_core.questions.trace.inquiry import Inquiry
from audit_core.questions.trace.request import TraceRequest
from audit_core.questions.trace.result import TraceResult
from audit_core.questions.trace.search import Trace
from audit_core.questions.trace.status import trace_status


@with_keywords_of(TraceRequest)
def trace(request: TraceRequest) -> TraceResult:
    """Charge each noisy step of a generator exactly, from a few fits, and find what escapes the noise.

    A fit is recorded, and replayed on a table that differs by one record. The code needs no change, but it must fit
    in one process. Unless a `pair` is named, every kind is traced, and then the worst is made worse.
    """
    inquiry = inquiry_for(request)
    prepare(inquiry.trace.subject)
    with open_workers(request.jobs, request.scheduler or "") as workers:
        follow(inquiry.steps(workers, fresh=request.fresh), trace_status, progress=request.progress)
    return TraceResult.of(inquiry)


def inquiry_for(request: SearchRequest) -> Inquiry:
    """A trace that has not begun, and the hunt for its leads."""
    hunt, tracing = hunt_for(request.part(HuntRequest, runs=request.runs or None)), request.part(TraceRequest)
    plan = hunt.plan
    hunt.origin |= tracing.beyond(SearchRequest) | given(runs=request.runs)
    if request.confirm_minutes is None:
        hunt.confirming = None
    if request.minutes is None:
        hunt.seconds = seconds_allowed(None, None)
    trace = Trace(
        subject=plan.subject,
        claim=plan.claim,
        battery=plan.battery,
        exposed=plan.exposed,
        pair_kind=plan.only_kind,
        seconds=hunt.seconds,
        seconds_for_first=math.inf if request.minutes is None else hunt.seconds,
        most_fits=tracing.fits,
        seed=plan.seed,
    )
    return Inquiry(trace, hunt, follows_leads=request.runs != 0)
