"""The public functions. Their arguments are the command line's options."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any

from audit_core.analysis import Analysis
from audit_core.api.following import follow_hunt, follow_play, say
from audit_core.api.results import HuntResult, Result
from audit_core.auditing import audit_play, audit_recorded, check_analysis
from audit_core.checks import InputError
from audit_core.game.chunks import Game
from audit_core.game.play import Play, check_runs
from audit_core.game.streams import check_seed
from audit_core.game.workers import open_workers
from audit_core.generators.mechanism import load_mechanism
from audit_core.option_text import Option
from audit_core.privacy.claims import Claim
from audit_core.report.wording import duration
from audit_core.scenario import Scenario
from audit_core.studies.hunt.search import DEFAULT_RUNS, Hunt
from audit_core.tables import worst_case

if TYPE_CHECKING:
    from audit_core.files.own_table import BinnedTable

File = str | PathLike[str]
Function = str | Callable[..., Any]


def _refuse(reason: str, **settings: object) -> None:
    """A setting that would have no effect is an error, or the result would not be about what was asked."""
    if given := [name.replace("_", "-") for name, value in settings.items() if value is not None]:
        raise InputError(f"{', '.join(given)} cannot be used {reason}.")


def _given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _subject(mechanism: Function | None, python: File | None, timeout: float | None, **built_in: Any) -> dict[str, Any]:
    if mechanism is None:
        _refuse("without a mechanism", python=python, timeout=timeout)
        return _given(**built_in)
    _refuse("with a mechanism, which decides that for itself", **built_in)
    loaded = load_mechanism(mechanism, python=str(python or ""), **_given(timeout=timeout))
    return {"engine": "mechanism", "mechanism": loaded}


def _own_table(
    data: File, columns: Sequence[str], bins: int, target_row: int | None, decimal: str, progress: bool
) -> tuple["BinnedTable", int, dict[str, object]]:
    from audit_core.files import own_table
    from audit_core.files.sheet import read_file

    table = own_table.bin_table(
        own_table.read_table(read_file(data, own_table.LIMITS)), columns, bins=bins, decimal=decimal
    )
    if target_row is None:
        suggestions = table.suggestions()
        target_row = suggestions[0].row
        if progress:
            say("Suggested targets (the first is used; choose another with --target-row):")
            say("\n".join(f"  row {suggestion.row}: {suggestion.reason}" for suggestion in suggestions))
    origin = {"data": str(data), "columns": list(table.levels), "bins": bins, "target_row": target_row}
    return table, target_row, origin | _given(decimal=decimal or None)


def audit(
    mechanism: Function | None = None,
    *,
    engine: str | None = None,
    generator: str | None = None,
    graph: str | None = None,
    order: int | None = None,
    synthetic_rows: int | None = None,
    options: Mapping[str, Option] | None = None,
    python: File | None = None,
    timeout: float | None = None,
    epsilon: float = 1.0,
    delta: float = 0.01,
    runs: int = 10_000,
    out_size: int | None = None,
    columns: int | Sequence[str] | None = None,
    data: File | None = None,
    bins: int | None = None,
    target_row: int | None = None,
    decimal: str | None = None,
    threat: str = "hybrid",
    method: str = "tight",
    attack: str | None = None,
    estimator: str | None = None,
    threshold: str = "advantage",
    confidence: float = 0.9,
    claim: str | None = None,
    probe: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
    progress: bool = False,
) -> Result:
    """Play the membership game against dpmm, its simulation or your own `mechanism`, and judge the runs."""
    chosen = _given(attack=attack, estimator=estimator, claim=claim, probe=probe)
    analysis = Analysis(threat=threat, method=method, threshold=threshold, confidence=confidence, **chosen)
    settings = _subject(
        mechanism,
        python,
        timeout,
        engine=engine,
        generator=generator,
        graph=graph,
        order=order,
        synthetic_rows=synthetic_rows,
    )
    origin: dict[str, object] = {}
    warnings: tuple[str, ...] = ()
    if data is None:
        _refuse("without data", bins=bins, target_row=target_row, decimal=decimal)
        tables = worst_case(**_given(out_size=out_size, columns=columns))
    else:
        _refuse("with data, which is D_out itself", out_size=out_size)
        if isinstance(columns, int | str):
            raise InputError(f"With data, columns must be a list of column names; got {columns!r}.")
        table, row, origin = _own_table(
            data, columns or (), 4 if bins is None else bins, target_row, decimal or "", progress
        )
        tables, warnings = table.neighbours(row), table.warnings
        settings.setdefault("synthetic_rows", table.synthetic_rows)
    scenario = Scenario(epsilon=epsilon, delta=delta, tables=tables, options=tuple((options or {}).items()), **settings)
    game = Game(scenario, seed)
    check_runs(game, runs)
    check_analysis(analysis, scenario)
    play = Play(game, int(runs), warnings=list(warnings))
    with open_workers(jobs, scheduler or "") as workers:
        follow_play(play.steps(workers, fresh=fresh), progress=progress)
    return Result(replace(audit_play(play, analysis), origin=origin))


def analyze(
    path: File,
    *,
    epsilon: float,
    delta: float,
    claim: str = "approx",
    threat: str | None = None,
    method: str = "tight",
    attack: str | None = None,
    estimator: str | None = None,
    threshold: str = "advantage",
    confidence: float = 0.9,
    probe: str | None = None,
    decimal: str | None = None,
    seed: int = 0,
) -> Result:
    """Judge runs that were made anywhere. Their `score` is used unless `threat`, `attack` or `probe` is given."""
    from audit_core.files import runs_file
    from audit_core.files.sheet import read_file

    own_attack = _given(threat=threat, attack=attack, probe=None if probe == "none" else probe)
    analysis = Analysis(
        method=method, estimator=estimator or "", threshold=threshold, confidence=confidence, **own_attack
    )
    tested = Claim(kind=claim, epsilon=epsilon, delta=delta)
    check_seed(seed)
    recorded = runs_file.read_runs(read_file(path, runs_file.LIMITS), decimal=decimal or "")
    judged = audit_recorded(recorded, analysis, tested, seed, use_score=not own_attack)
    return Result(replace(judged, origin=_given(path=str(path), decimal=decimal)))


def hunt(
    mechanism: Function | None = None,
    *,
    engine: str | None = None,
    generator: str | None = None,
    interface: str | None = None,
    domain: str | None = None,
    options: Mapping[str, Option] | None = None,
    python: File | None = None,
    timeout: float | None = None,
    epsilon: float = 1.0,
    delta: float = 0.01,
    pair: str | None = None,
    runs: int = DEFAULT_RUNS,
    claim: str | None = None,
    probe: str = "float",
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
    progress: bool = False,
) -> HuntResult:
    """Play a battery of neighbouring tables against a generator, and report the events that give a target away."""
    settings = _subject(
        mechanism, python, timeout, engine=engine, generator=generator, interface=interface, domain=domain
    )
    graph = "fixed" if mechanism or engine == "simulated" else "adaptive"
    subject = Scenario(epsilon=epsilon, delta=delta, graph=graph, options=tuple((options or {}).items()), **settings)
    search = Hunt(subject=subject, pair=pair or "", claim_kind=claim or "", probe=probe, most_runs=runs, seed=seed)
    with open_workers(jobs, scheduler or "") as workers:
        if progress and (seconds := search.usual_seconds) and seconds / workers.jobs > 10:
            say(f"This hunt will take about {duration(seconds / workers.jobs)}, or longer to pursue a faint leak.")
        follow_hunt(search.steps(workers, fresh=fresh), progress=progress)
    return HuntResult(search)
