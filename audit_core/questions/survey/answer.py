"""The survey: every algorithm of every library, traced and hunted, at its defaults and at its adjusted settings."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from audit_core.errors import InputError, given
from audit_core.game.play.workers import open_workers
from audit_core.options import repeat_command
from audit_core.options.groups import GameOptions
from audit_core.options.keywords import with_keywords_of
from audit_core.present.progress import prepare, say
from audit_core.privacy.risk import default_delta
from audit_core.questions.survey.request import SurveyRequest
from audit_core.questions.survey.result import Survey
from audit_core.questions.survey.rows import SurveyRow, with_remedies
from audit_core.questions.survey.surveyor import Entry, Interrupted, Surveyor
from audit_core.subjects.libraries.catalogue import LIBRARIES
from audit_core.subjects.libraries.dpmm.subject import why_absent
from audit_core.subjects.libraries.environments import is_installed
from audit_core.subjects.registry import library_subject
from audit_core.version import __version__


def libraries() -> list[dict[str, Any]]:
    """The public libraries that `library=` takes: each one's algorithms, claim, adjusted settings and installation."""
    return [
        {
            "name": library.name,
            "algorithms": list(library.algorithms),
            "version": library.version,
            "installed": is_installed(library) or (library.name == "dpmm" and not why_absent()),
            "python": library.python,
            "claims": {name: algorithm.claim for name, algorithm in library.algorithms.items()},
            "relation": library.relation,
            "claim_source": library.claim_source,
            "claim_quotation": library.promise.quotation,
            "claim_quoted_from": library.promise.where,
            "documented_relation": library.promise.relation,
            "megabytes": library.environment.megabytes,
            "needs_consent": [name for name in library.algorithms if library.for_algorithm(name).environment.is_large],
            "saves": library.saves,
            "safe_options": dict(library.adjusted),
            "requirements": library.pins,
        }
        for library in LIBRARIES.values()
    ]


def _planned(names: Sequence[str], epsilon: float, delta: float) -> Iterator[Entry]:
    for named in dict.fromkeys(names or LIBRARIES):
        first = library_subject(named, epsilon=epsilon, delta=delta)
        library = LIBRARIES[first.library.name]
        for algorithm in [first.algorithm] if ":" in named else library.algorithms:
            library_subject(
                f"{library.name}:{algorithm}", epsilon=epsilon, delta=delta
            )  # refuses a δ that it cannot give
            yield Entry(library, algorithm, {})
            if library.adjusted:
                yield Entry(library, algorithm, library.adjusted)


def _numbered_row(surveyor: Surveyor, seconds_a_weight: float, numbered: tuple[int, Entry]) -> tuple[int, SurveyRow]:
    number, entry = numbered
    return number, surveyor.row(entry, round(seconds_a_weight * entry.facts.weight, 1))


@with_keywords_of(SurveyRequest)
def survey(request: SurveyRequest) -> Survey:
    """Trace and hunt in public libraries, installing each on first use. Finished rows are kept, so a call resumes.

    Those that need PyTorch are installed only with consent: at a prompt, or by TIGHT_AUDIT_LARGE_DOWNLOADS=yes.
    Unlike `minutes`, `fits` and `runs` ask the same work of every machine.
    """
    epsilon, delta = request.epsilon, default_delta() if request.delta is None else request.delta
    settings = given(epsilon=epsilon, delta=delta, minutes=request.minutes, confirm_minutes=request.confirm_minutes)
    settings |= {"seed": request.seed} | request.beyond(GameOptions, but=["libraries"]) | given(runs=request.runs)
    names = [request.libraries] if isinstance(request.libraries, str) else list(request.libraries)
    entries = list(_planned(names, epsilon, delta))
    rows: dict[int, SurveyRow] = {}
    with open_workers(request.jobs, request.scheduler or "") as workers, suppress(Interrupted, KeyboardInterrupt):
        for entry in entries:  # here, where the user can be asked. A row then says what could not be installed
            with suppress(InputError):
                prepare(library_subject(entry.name))
        count = min(workers.jobs, len(entries))
        seconds_a_weight = 60 * request.minutes * count / sum(entry.facts.weight for entry in entries)
        measure = partial(_numbered_row, Surveyor(replace(request, delta=delta)), seconds_a_weight)
        longest_first = sorted(enumerate(entries), key=lambda each: -each[1].facts.weight if count > 1 else 0)
        for number, row in workers.map(measure, longest_first, count):
            rows[number] = row
            if request.progress:
                say(f"{len(rows)} of {len(entries)}: {row.name}, {row.settings}: {row.standing}")
    command = repeat_command.command(SurveyRequest, settings | {"libraries": names})
    return Survey(
        provisional=len(rows) < len(entries),
        date=max((row.date for row in rows.values()), default=""),
        command=command,
        versions={"tight-audit": __version__},
        settings=settings,
        rows=with_remedies([rows[number] for number in sorted(rows)]),
    )
