"""The function `review`, and the work that it asks for."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from audit_core.errors import InputError, given, refuse
from audit_core.game.play.workers import open_workers
from audit_core.limits import EPSILON_RANGE
from audit_core.options.keywords import with_keywords_of
from audit_core.options.tables import read_once
from audit_core.present.progress import follow, prepare
from audit_core.questions.hunt.request import HuntRequest
from audit_core.questions.plan.answer import planning_for, set_up_release
from audit_core.questions.plan.request import Stakes
from audit_core.questions.review.release import Releasing
from audit_core.questions.review.remedy import Remedy
from audit_core.questions.review.request import ReviewRequest
from audit_core.questions.review.result import ReviewResult
from audit_core.questions.review.review import Review
from audit_core.questions.review.status import review_status
from audit_core.questions.trace.answer import inquiry_for
from audit_core.subjects.code_hash import code_hash
from audit_core.subjects.schema_use import is_handed_schema


def _beside(epsilon: float) -> list[float]:
    """What a smaller and a larger budget would buy."""
    return [each for each in (epsilon / 2, 2 * epsilon) if EPSILON_RANGE[0] <= each <= EPSILON_RANGE[1]]


def review_for(asked: ReviewRequest) -> Review:
    """A review that has not begun."""
    request = read_once(asked)
    setup = set_up_release(request)
    subject = setup.subject
    if request.data is None:
        refuse("without data", epsilons=request.epsilons)
    epsilons = None if request.epsilons is None else list(request.epsilons)

    inquiry = inquiry_for(replace(request, epsilon=subject.epsilon, delta=subject.delta))
    inquiry.hunts_everywhere = request.runs != 0
    planning = planning_for(
        setup,
        request.part(Stakes),
        claim=request.claim,
        epsilons=_beside(subject.epsilon) if epsilons is None else epsilons,
        synthetic_rows=request.synthetic_rows,
        seed=request.seed,
    )
    table = setup.tables.table if setup.tables else None
    has_unit = subject.per_person or request.rows_per_person is not None
    rehash = partial(code_hash, subject, request.synthesizer or request.mechanism)
    return Review(
        setup=setup,
        suspects=table.raw.identifiers.repeated if table and not has_unit else (),
        remedy=Remedy.of(setup, request),
        releasing=None
        if request.release is None
        else Releasing.planned(Path(request.release), setup, request.synthetic_rows),
        rehash=rehash,
        inquiry=inquiry,
        planning=planning,
        code=rehash(),
        seconds=inquiry.template.seconds,
        must_catch=request.must_catch,
        schema_is_private=setup.battery.schema.from_table and is_handed_schema(subject),
        origin=request.beyond(HuntRequest, but=["epsilons", "release"]) | given(bins=asked.bins, epsilons=epsilons),
    )


def _check_new(file: Path) -> None:
    if os.path.lexists(file):
        raise InputError(
            f"{file} exists, and may be an earlier release. A second one spends the budget again. If you mean to, "
            "choose another name."
        )
    if not (file.parent.is_dir() and os.access(file.parent, os.W_OK)):
        raise InputError(f"Cannot write {file}: it must be in a folder that exists and can be written.")


@with_keywords_of(ReviewRequest)
def review(request: ReviewRequest) -> ReviewResult:
    """May we publish? Trace, plan and hunt for one generator, table and budget, and give one report for a board."""
    if request.release is not None:
        _check_new(Path(request.release))
    work = review_for(request)
    prepare(work.inquiry.trace.subject)
    with open_workers(request.jobs, request.scheduler or "") as workers:
        follow(work.steps(workers, fresh=request.fresh), review_status, progress=request.progress)
    if work.releasing:
        work.releasing.save()
    return ReviewResult.of(work)
