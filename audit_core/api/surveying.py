"""The survey: a hunt on every algorithm of every library, at its defaults and at its safe settings."""

import datetime
import hashlib
import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from audit_core.api.following import follow_hunt, prepare, say
from audit_core.api.requests import Request, hunt_for
from audit_core.api.results import Survey
from audit_core.checks import InputError, check_between, given
from audit_core.game.fingerprint import code_digest
from audit_core.game.workers import Workers, open_workers
from audit_core.hunting.search import Hunt
from audit_core.option_text import Option
from audit_core.outputs import cache_root, written_whole
from audit_core.report import recipe
from audit_core.report.hunt_records import hunt_record
from audit_core.report.records import Record
from audit_core.subjects.libraries.catalogue import LIBRARIES
from audit_core.subjects.libraries.dpmm.subject import why_absent
from audit_core.subjects.libraries.environments import is_installed
from audit_core.subjects.libraries.library import Algorithm, Library
from audit_core.subjects.registry import SubjectRequest, library_subject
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
            "installed": is_installed(library) or (library.name == "dpmm" and not why_absent()),
            "python": library.python,
            "claims": {name: algorithm.claim for name, algorithm in library.algorithms.items()},
            "relation": library.relation,
            "claim_source": library.claim_source,
            "saves": library.saves,
            "safe_options": dict(library.adjusted),
            "requirements": library.pins,
        }
        for library in LIBRARIES.values()
    ]


@dataclass(frozen=True)
class _Entry:
    """One row of a survey, before it is played."""

    library: Library
    algorithm: str
    options: Mapping[str, Option]

    @property
    def name(self) -> str:
        return f"{self.library.name}:{self.algorithm}"

    @property
    def facts(self) -> Algorithm:
        return self.library.algorithms[self.algorithm]


def _planned(names: Sequence[str]) -> Iterator[_Entry]:
    for named in dict.fromkeys(names or LIBRARIES):
        first = library_subject(named)
        for algorithm in [first.algorithm] if ":" in named else first.library.algorithms:
            yield _Entry(first.library, algorithm, {})
            if first.library.adjusted:
                yield _Entry(first.library, algorithm, first.library.adjusted)


def _row(entry: _Entry, hunt: Hunt, workers: Workers, *, progress: bool, fresh: bool) -> Record:
    subject, claim = hunt.plan.subject, hunt.plan.claim
    row = {
        "library": entry.library.name,
        "algorithm": entry.algorithm,
        "version": entry.library.version,
        "options": dict(entry.options),
        "settings": "safe" if entry.options else "defaults",
        "claim": claim.label,
        "relation": claim.relation,
        "engine": subject.engine,
        "caveat": entry.facts.caveat,
    }
    try:
        prepare(subject)
        follow_hunt(hunt.steps(workers, fresh=fresh), progress=progress)
    except InputError as error:
        nothing: Record = {"findings": [], "epsilon_emp": 0.0, "runs": 0, "would_catch": None}
        return row | {"verdict": "inconclusive", "reason": str(error), **nothing}
    if not (hunt.complete or hunt.plays.halt):
        raise _Interrupted
    record = hunt_record(hunt, scripts=False)
    best = min((power for power in record["powers"] if power["share"]), key=lambda power: power["share"], default=None)
    return row | {
        "verdict": record["verdict"],
        "reason": record["summary"],
        "findings": [{key: finding[key] for key in _OF_A_FINDING} for finding in record["findings"]],
        "epsilon_emp": record["epsilon_emp"],
        "runs": record["runs"],
        "would_catch": {key: best[key] for key in ("kind", "mu", "share")} if best else None,
    }


def _kept_at(hunt: Hunt, survey_settings: object) -> Path:
    subject = hunt.plan.subject
    key = repr((subject.settings(), subject.reuse.key, survey_settings, code_digest()))
    return cache_root() / "survey" / f"{hashlib.sha256(key.encode()).hexdigest()[:40]}.json"


def _recall(path: Path) -> Record | None:
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    return None


def _keep(row: Record, path: Path) -> None:
    with suppress(OSError):  # then it is played again
        path.parent.mkdir(parents=True, exist_ok=True)
        with written_whole(path) as file:
            file.write(json.dumps(row).encode())


def survey(
    libraries: Sequence[str] = (),
    *,
    epsilon: float = 1.0,
    delta: float = 0.01,
    minutes: float = 240.0,
    confirm_minutes: float = 30.0,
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
    entries = list(_planned(names))
    hunts = [
        hunt_for(
            Request(SubjectRequest(library=entry.name, options=entry.options, epsilon=epsilon, delta=delta), seed=seed),
            confirm_minutes=confirm_minutes,
        )
        for entry in entries
    ]
    rows: list[Record] = []
    with open_workers(jobs, scheduler or "") as workers, suppress(_Interrupted, KeyboardInterrupt):
        left = 60 * minutes
        for number, (entry, hunt) in enumerate(zip(entries, hunts, strict=True)):
            path = _kept_at(hunt, (settings, names))
            row = None if fresh else _recall(path)
            if not row:
                if progress:
                    say(f"{number + 1} of {len(entries)}: {entry.name}, {dict(entry.options) or 'defaults'}")
                share = entry.facts.weight / sum(each.facts.weight for each in entries[number:])
                hunt.seconds, start = max(left, 0) * share, time.monotonic()
                row = _row(entry, hunt, workers, progress=progress, fresh=fresh)
                row["seconds"] = round(min(hunt.seconds, time.monotonic() - start), 1)
                row["date"] = datetime.date.today().isoformat()
                if row["runs"]:
                    _keep(row, path)
            rows.append(row)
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
            "provisional": len(rows) < len(entries),
            **about,
            "settings": settings,
            "rows": rows,
        }
    )
