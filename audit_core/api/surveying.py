"""The survey: every algorithm of every library, traced and hunted, at its defaults and at its adjusted settings."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from audit_core.api.following import say
from audit_core.api.results import Survey
from audit_core.api.survey_rows import Entry, Interrupted, Surveyor
from audit_core.checks import check_between, check_count, given
from audit_core.game.streams import check_seed
from audit_core.game.workers import open_workers
from audit_core.report import recipe
from audit_core.report.records import Record
from audit_core.report.survey_records import with_remedies
from audit_core.subjects.libraries.catalogue import LIBRARIES
from audit_core.subjects.libraries.dpmm.subject import why_absent
from audit_core.subjects.libraries.environments import is_installed
from audit_core.subjects.registry import library_subject
from audit_core.tracing.search import LEAST_FITS
from audit_core.version import FORMAT_VERSION, __version__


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


def survey(
    libraries: Sequence[str] = (),
    *,
    epsilon: float = 1.0,
    delta: float = 0.01,
    minutes: float = 240.0,
    confirm_minutes: float = 30.0,
    fits: int | None = None,
    runs: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
    progress: bool = False,
) -> Survey:
    """Trace and hunt in public libraries, installing each on first use. Finished rows are kept, so a call resumes.

    Those that need PyTorch are installed only with consent: at a prompt, or by TIGHT_AUDIT_LARGE_DOWNLOADS=yes.

    Args:
        libraries: Names such as "smartnoise" or "smartnoise:mst"; all by default.
        minutes: For all the traces and hunts together. A slower algorithm gets more.
        confirm_minutes: For tracing one finding on the untouched library, where a shortcut found it. 0 tries none.
        fits: The most fits in a row's trace. Unlike `minutes`, it asks the same work of every machine.
        runs: The most runs in a row's hunt. One that the trace has cleared gets a sixteenth of them.

    The other arguments are those of `audit`.
    """
    check_between("minutes", minutes, 0.01, 1e6)
    check_between("confirm-minutes", confirm_minutes, 0, 1e6)
    settings = given(epsilon=epsilon, delta=delta, minutes=minutes, confirm_minutes=confirm_minutes, seed=seed)
    for name, count, least in (("fits", fits, LEAST_FITS), ("runs", runs, 100)):
        if count is not None:
            check_count(name, count, least, 10**6)
    settings |= given(fits=fits, runs=runs)
    names = [libraries] if isinstance(libraries, str) else list(libraries)
    check_seed(seed)
    entries = list(_planned(names, epsilon, delta))
    seconds_a_weight = 60 * minutes / sum(entry.facts.weight for entry in entries)
    rows: list[Record] = []
    with open_workers(jobs, scheduler or "") as workers, suppress(Interrupted, KeyboardInterrupt):
        surveyor = Surveyor(
            epsilon=epsilon,
            delta=delta,
            seed=seed,
            confirm_minutes=confirm_minutes,
            fits=fits,
            runs=runs,
            workers=workers,
            fresh=fresh,
            progress=progress,
        )
        for number, entry in enumerate(entries, start=1):
            if progress:
                say(f"{number} of {len(entries)}: {entry.name}, {'adjusted' if entry.options else 'defaults'}")
            rows.append(surveyor.row(entry, round(seconds_a_weight * entry.facts.weight, 1)))
    command = recipe.command("survey", settings) + "".join(f" --library {name}" for name in names)
    about = {
        "date": max((row["date"] for row in rows), default=""),
        "command": command,
        "versions": {"tight-audit": __version__},
    }
    return Survey(
        {
            "format_version": FORMAT_VERSION,
            "provisional": len(rows) < len(entries),
            **about,
            "settings": settings,
            "rows": with_remedies(rows),
        }
    )
