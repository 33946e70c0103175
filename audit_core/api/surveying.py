"""The survey: a hunt on every algorithm of every library, at its defaults and at its safe settings."""

import datetime
import hashlib
import json
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from audit_core.api.following import follow_hunt, say
from audit_core.api.results import Survey
from audit_core.checks import InputError, check_between, given
from audit_core.game.workers import Workers, open_workers
from audit_core.hunting import confirming
from audit_core.hunting.search import Hunt
from audit_core.option_text import Option
from audit_core.outputs import cache_root, written_whole
from audit_core.report import recipe
from audit_core.report.hunt_records import hunt_record
from audit_core.report.records import Record
from audit_core.subjects.libraries.catalogue import LIBRARIES
from audit_core.subjects.libraries.environments import is_installed
from audit_core.subjects.libraries.subject import Installed, library_subject
from audit_core.version import FORMAT_VERSION, __version__

_OF_A_FINDING = (
    "pair",
    "event",
    "count_out",
    "count_in",
    "runs_each",
    "visible_in",
    "outside_domain",
    "breaks_claim",
    "remedy",
    "kind",
    "cause",
    "on_stock",
    "command",
)


class _Interrupted(Exception):
    pass


def libraries() -> list[dict[str, Any]]:
    """The public libraries that `library=` takes: each one's algorithms, claim, safe settings and installation."""
    return [
        {
            "name": library.name,
            "algorithms": list(library.algorithms),
            "version": library.version,
            "installed": is_installed(library),
            "python": library.python,
            "claims": {name: algorithm.claim for name, algorithm in library.algorithms.items()},
            "relation": library.relation,
            "claim_source": library.claim_source,
            "saves": library.saves,
            "safe_options": dict(library.safe),
            "requirements": library.pins,
        }
        for library in LIBRARIES.values()
    ]


def _planned(names: Sequence[str]) -> Iterator[tuple[str, dict[str, Option]]]:
    for named in dict.fromkeys(names or LIBRARIES):
        first = library_subject(named)
        for algorithm in [first.algorithm] if ":" in named else first.library.algorithms:
            yield f"{first.name}:{algorithm}", {}
            if first.library.safe:
                yield f"{first.name}:{algorithm}", dict(first.library.safe)


def _explained(row: Record, subject: Installed) -> Record:
    """With what has been traced in the library's source by now, which may be more than when it was played."""
    findings = [
        each | {"cause": subject.traced(each["kind"]), "remedy": subject.remedy(each["kind"]) or each["remedy"]}
        if each["breaks_claim"]
        else each
        for each in row["findings"]
    ]
    return row | {"findings": findings, "caveat": subject.library.algorithms[subject.algorithm].caveat}


def _row(subject: Installed, workers: Workers, *, progress: bool, fresh: bool, **hunting: Any) -> Record:
    library, claim = subject.library, subject.claim(subject.usual_relation)
    row = {
        "library": library.name,
        "algorithm": subject.algorithm,
        "version": library.version,
        "options": dict(subject.options),
    }
    row |= {
        "settings": "safe" if subject.options else "defaults",
        "claim": claim.label,
        "relation": claim.relation,
        "engine": subject.engine,
    }
    try:
        subject.prepare(say)
        hunt = Hunt(subject=subject, relation=claim.relation, **hunting)
        follow_hunt(hunt.steps(workers, fresh=fresh), progress=progress)
    except InputError as error:
        return row | {
            "verdict": "inconclusive",
            "reason": str(error),
            "findings": [],
            "epsilon_emp": 0.0,
            "runs": 0,
            "would_catch": None,
        }
    if not (hunt.complete or hunt.halt):
        raise _Interrupted
    record = hunt_record(hunt, scripts=False)
    best = min((power for power in record["powers"] if power["share"]), key=lambda power: power["share"], default=None)
    return row | {
        "verdict": record["verdict"],
        "reason": record["summary"],
        "findings": [{key: finding[key] for key in _OF_A_FINDING} for finding in record["findings"]],
        "epsilon_emp": record["epsilon_emp"],
        "runs": record["runs"],
        "would_catch": best and {key: best[key] for key in ("kind", "mu", "share")},
    }


def survey(
    libraries: Sequence[str] = (),
    *,
    epsilon: float = 1.0,
    delta: float = 0.01,
    minutes: float = 240.0,
    confirm_minutes: float = confirming.DEFAULT_MINUTES,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
    progress: bool = False,
) -> Survey:
    """Hunt in public libraries, installing each on first use. Finished rows are kept, so the same call resumes.

    Args:
        libraries: Names such as "smartnoise" or "smartnoise:mst"; all by default.
        minutes: For all the hunts together. A slower algorithm gets more, and each leaves what it does not use.
        confirm_minutes: For showing one finding on the untouched library, where a shortcut found it. 0 tries none.

    The other arguments are those of `audit`.
    """
    check_between("minutes", minutes, 0.01, 1e6)
    check_between("confirm-minutes", confirm_minutes, 0, 1e6)
    settings = given(epsilon=epsilon, delta=delta, minutes=minutes, confirm_minutes=confirm_minutes, seed=seed)
    names = [libraries] if isinstance(libraries, str) else list(libraries)
    subjects = [
        library_subject(name, epsilon=epsilon, delta=delta, options=tuple(options.items()))
        for name, options in _planned(names)
    ]
    costs = [subject.library.algorithms[subject.algorithm].seconds for subject in subjects]
    rows: list[Record] = []
    with open_workers(jobs, scheduler or "") as workers, suppress(_Interrupted, KeyboardInterrupt):
        left = 60 * minutes
        for number, subject in enumerate(subjects):
            key = repr((subject.settings(), subject.code_key, settings, names, __version__))
            path, row = cache_root() / "survey" / f"{hashlib.sha256(key.encode()).hexdigest()[:40]}.json", None
            with suppress(OSError, ValueError):
                row = None if fresh else json.loads(path.read_bytes())
            if not row:
                if progress:
                    say(f"{number + 1} of {len(subjects)}: {subject.engine}, {dict(subject.options) or 'defaults'}")
                share, start = max(left, 0) * costs[number] / sum(costs[number:]), time.monotonic()
                hunting = {"seconds": share, "confirm_seconds": 60 * confirm_minutes, "seed": seed}
                row = _row(subject, workers, progress=progress, fresh=fresh, **hunting)
                row |= {
                    "seconds": round(min(share, time.monotonic() - start), 1),
                    "date": datetime.date.today().isoformat(),
                }
                with suppress(OSError):  # then it is played again
                    if row["runs"]:
                        path.parent.mkdir(parents=True, exist_ok=True)
                        with written_whole(path) as file:
                            file.write(json.dumps(row).encode())
            rows.append(_explained(row, subject))
            left -= row["seconds"]
    command = recipe.command("survey", settings) + "".join(f" --library {name}" for name in names)
    about = {
        "date": max((row["date"] for row in rows), default=""),
        "command": command,
        "versions": {"tight-audit": __version__},
    }
    return Survey(
        {
            "format_version": FORMAT_VERSION,
            "provisional": len(rows) < len(subjects),
            **about,
            "settings": settings,
            "rows": rows,
        }
    )
