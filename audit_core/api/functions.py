"""The public functions. Their arguments are the command line's options."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from audit_core.analysis import FALSE_ALARMS, Analysis
from audit_core.api.following import follow_hunt, follow_play, prepare, say
from audit_core.api.requests import Request, game_for, hunt_for
from audit_core.api.results import File, HuntResult, Result
from audit_core.api.tables import Lines, TableRequest
from audit_core.auditing import audit_play, audit_recorded, check_analysis, online_attack, recorded_claim, until_decided
from audit_core.checks import given
from audit_core.game.play import Play, check_runs, seconds_allowed, usual_runs
from audit_core.game.streams import check_seed
from audit_core.game.workers import open_workers
from audit_core.observe import runs_file
from audit_core.option_text import Option
from audit_core.report.text import printable
from audit_core.report.wording import duration
from audit_core.subjects.registry import SubjectRequest
from audit_core.tables.own_table import Data
from audit_core.tables.schema_source import Declaration
from audit_core.tables.sheet import read_file

_MOST_SUGGESTIONS = 6


def audit(
    mechanism: Any = None,
    *,
    synthesizer: Any = None,
    library: str | None = None,
    engine: str | None = None,
    generator: str | None = None,
    graph: str | None = None,
    order: int | None = None,
    interface: str | None = None,
    domain: str | None = None,
    synthetic_rows: int | None = None,
    options: Mapping[str, Option] | None = None,
    python: File | None = None,
    timeout: float | None = None,
    epsilon: float = 1.0,
    delta: float = 0.01,
    relation: str | None = None,
    runs: int | None = None,
    minutes: float | None = None,
    pair: str | None = None,
    out_size: int | None = None,
    columns: int | Sequence[str] | None = None,
    data: Data | None = None,
    schema: Declaration | None = None,
    bins: int | None = None,
    target_row: int | None = None,
    decimal: str | None = None,
    keep_lines: Lines | None = None,
    drop_lines: Lines | None = None,
    threat: str = "hybrid",
    method: str = "tight",
    attack: str | None = None,
    estimator: str | None = None,
    threshold: str = "advantage",
    confidence: float = 0.9,
    claim: str | None = None,
    probe: str | None = None,
    sequential: bool = False,
    false_alarm_rate: float = FALSE_ALARMS,
    must_catch: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
    progress: bool = False,
) -> Result:
    """Fit a generator again and again to two tables that differ by one record, and measure how well it hides that.

    With no arguments it audits dpmm's MST on the paper's tables. Bad input raises `InputError`.

    Args:
        mechanism: Your function of integer codes, or "FILE.py:FUNCTION". It is called as
            `(data, domain, epsilon, delta, rng)`. A class in this place is taken as the `synthesizer`.
        synthesizer: Your function of a raw table, or your class with `fit(table)` and `sample(rows)`; or
            "FILE.py:NAME". It is passed those of `epsilon`, `delta`, `schema`, `rng` and `folder` that it declares.
        library: A public library, as "NAME:ALGORITHM". `libraries()` lists them. It is installed on first use.
        engine: Without your own code: "dpmm" (the default), "dpmm-stock" (untouched, and slow) or "simulated".
        generator: "mst" (the default), "aim" or, on dpmm, "privbayes".
        graph: "fixed" (the default) measures marginals chosen beforehand. "adaptive" is the whole algorithm.
        order: The most columns in a marginal of a fixed graph, from 1 (the default) to 3.
        interface: dpmm's "model" (the default), or its "pipeline", which also bins a raw table.
        domain: Whether dpmm is "given" the possible values (the default), or they are "inferred" from the data.
        synthetic_rows: Rows in each release. The default is 50 or, with `data`, its rows up to 1,000.
        options: Further settings of the generator, such as `{"rounds": 1}`.
        python: Another interpreter for your code. It needs NumPy and pandas only.
        timeout: Seconds after which one run of your code counts as hung; 300 by default.
        epsilon: The ε that the generator is given, from 0.001 to 100.
        delta: Its δ, below 1. Use 0 for pure ε-DP.
        relation: How neighbouring tables differ: "add-remove", or "replace" if the number of rows is public. The
            default is "add-remove", or a library's own.
        runs: Fits of both tables together. The default is 10,000, or as many as ten minutes allow.
        minutes: Play no longer than this, and judge the runs that were finished by then.
        pair: "paper" (the default), or "searched" for the tables on which an adaptive graph's selection leaks most.
        out_size: Rows in the paper's table without the target; 10 by default.
        columns: How many binary columns, 3 by default. With `data` or `schema`, the names of those to keep.
        data: Your table: a DataFrame, or the path of a CSV or Parquet file.
        schema: Each column's labels or range, as a dict or a JSON file. Without it they are read from `data`.
        bins: Levels in each column of `data`, for generators that take codes; 4 by default.
        target_row: The row of `data` to detect, counted from 1. The default is the rarest.
        decimal: "point" or "comma", where a CSV file leaves its decimal mark open.
        keep_lines: Lines of a CSV file that look like totals or notes but are people, such as "42,45-47".
        drop_lines: Lines of a CSV file to leave out.
        threat: The attacker sees the synthetic rows ("black-box"), all else ("white-box") or both ("hybrid").
        method: "tight", or "paper" for the paper's recipe. It fills in `attack` and `estimator`.
        attack: What scores a run: "best", "learned", "xgboost" or "random-forest".
        estimator: What turns scores into μ_emp: "rank", "bayes", "clopper-pearson" or "chi-squared".
        threshold: What the paper's threshold maximises: "advantage" or "mu".
        confidence: Of the lower bounds μ_emp and ε_emp.
        claim: The promise to test: "gdp", "zcdp" or "approx". The default is the strongest that applies.
        probe: "float" also reads the low-order bits of released numbers.
        sequential: Test after every pair of runs, and stop at a violation.
        false_alarm_rate: The greatest chance that a correct generator gets the verdict "violation".
        must_catch: A multiple of the claim, such as 1.2. Unless the runs would have caught a leak of that size, the
            verdict is "inconclusive" and says how many runs would.
        seed: Fixes every random choice but dpmm's noise.
        jobs: Worker processes; one for each core by default.
        scheduler: The address of a Dask scheduler to play on.
        fresh: Play anew, and use no cached run.
        progress: Show progress on standard error.
    """
    subject = SubjectRequest(
        mechanism=mechanism,
        synthesizer=synthesizer,
        library=library,
        engine=engine,
        generator=generator,
        graph=graph,
        order=order,
        interface=interface,
        domain=domain,
        synthetic_rows=synthetic_rows,
        options=options,
        python=python,
        timeout=timeout,
        epsilon=epsilon,
        delta=delta,
    )
    tables = TableRequest(
        data=data,
        schema=schema,
        columns=columns,
        bins=bins,
        decimal=decimal,
        keep_lines=keep_lines,
        drop_lines=drop_lines,
    )
    analysis = Analysis(
        threat=threat or "hybrid",
        claim=claim or "",
        must_catch=must_catch,
        method=method,
        attack=attack or "",
        estimator=estimator or "",
        threshold=threshold,
        confidence=confidence,
        probe=probe or "none",
        sequential=sequential,
        false_alarm_rate=false_alarm_rate,
    )
    staged = game_for(Request(subject, tables, relation, seed), pair=pair, out_size=out_size, target_row=target_row)
    game, given_tables = staged.game, staged.setup.tables
    planned = usual_runs(game) if runs is None else runs
    check_runs(game, planned)
    check_analysis(analysis, game.scenario)
    if progress and given_tables and given_tables.table and target_row is None:
        say("Suggested targets (the first is used; choose another with --target-row):")
        suggested = given_tables.table.suggested(coded=game.scenario.subject.takes_codes)[:_MOST_SUGGESTIONS]
        say(printable([f"  row {each.row}: {each.reason}" for each in suggested]))

    play = Play(game, int(planned), seconds_allowed(runs, minutes), warnings=staged.setup.cautions)
    online = online_attack(analysis, game.scenario.claim(analysis.claim), seed) if sequential else None
    prepare(game.scenario.subject)
    with open_workers(jobs, scheduler or "") as workers:
        steps = play.steps(workers, fresh=fresh)
        follow_play(until_decided(steps, online, analysis) if online else steps, progress=progress)
    return Result.of(replace(audit_play(play, analysis, online=online), origin=staged.origin))


def analyze(
    path: File,
    *,
    epsilon: float | None = None,
    delta: float | None = None,
    claim: str | None = None,
    relation: str | None = None,
    threat: str | None = None,
    method: str = "tight",
    attack: str | None = None,
    estimator: str | None = None,
    threshold: str = "advantage",
    confidence: float = 0.9,
    probe: str | None = None,
    sequential: bool = False,
    false_alarm_rate: float = FALSE_ALARMS,
    decimal: str | None = None,
    seed: int = 0,
) -> Result:
    """Judge runs that were made anywhere. Arguments that are not listed here are those of `audit`.

    Args:
        path: A CSV file with a `member` column, and a `score` or features. The score is used unless `threat`,
            `attack` or `probe` is given; then one is learned from the features.
        epsilon: The budget that the runs were made with. Needed only where the file does not state it.
        delta: The same for δ.
        claim: The default is the file's own, or else "approx".
        relation: The default is the file's own, or else "add-remove".
        sequential: Take the k-th run without the target with the k-th run with it, and stop at a violation.
    """
    analysis = Analysis(
        threat=threat or "hybrid",
        method=method,
        attack=attack or "",
        estimator=estimator or "",
        threshold=threshold,
        confidence=confidence,
        probe=probe or "none",
        sequential=sequential,
        false_alarm_rate=false_alarm_rate,
    )
    check_seed(seed)
    recorded = runs_file.read_runs(read_file(path, runs_file.LIMITS), decimal=decimal or "")
    tested, notes = recorded_claim(recorded, epsilon=epsilon, delta=delta, claim=claim, relation=relation)
    use_score = threat is None and attack is None and analysis.probe == "none"
    judged = audit_recorded(recorded, analysis, tested, seed, use_score=use_score)
    return Result.of(
        replace(judged, origin=given(path=str(path), decimal=decimal), warnings=(*notes, *judged.warnings))
    )


def hunt(
    mechanism: Any = None,
    *,
    synthesizer: Any = None,
    library: str | None = None,
    engine: str | None = None,
    generator: str | None = None,
    graph: str | None = None,
    order: int | None = None,
    interface: str | None = None,
    domain: str | None = None,
    synthetic_rows: int | None = None,
    options: Mapping[str, Option] | None = None,
    python: File | None = None,
    timeout: float | None = None,
    epsilon: float = 1.0,
    delta: float = 0.01,
    relation: str | None = None,
    data: Data | None = None,
    schema: Declaration | None = None,
    columns: Sequence[str] | None = None,
    bins: int | None = None,
    decimal: str | None = None,
    keep_lines: Lines | None = None,
    drop_lines: Lines | None = None,
    pair: str | None = None,
    runs: int | None = None,
    minutes: float | None = None,
    confirm_minutes: float | None = None,
    claim: str | None = None,
    probe: str = "float",
    must_catch: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
    progress: bool = False,
) -> HuntResult:
    """Try many pairs of tables, and report each event that gives a target away. It may be stopped at any moment.

    Arguments that are not listed here are those of `audit`.

    Args:
        graph: The default is "adaptive" on dpmm, and "fixed" on the simulated engine.
        data: The pairs get its columns, and its most exposed rows are tried as targets too.
        schema: The pairs get its columns, labels and ranges.
        pair: Try one kind of pair only, such as "missing". docs/leaks.md lists them.
        runs: The most runs on one pair; 40,000 by default. Only a pair that looks promising gets them all.
        minutes: Hunt no longer than this. The default is ten, unless `runs` is given.
        confirm_minutes: The most time for showing each finding on a library's untouched code, where a shortcut made
            it; 0 tries none. By default that takes up to ten minutes each, or a part of `minutes` if those are given.
            dpmm's bare models are confirmed only if this is given.
        probe: "float" reads the low-order bits of released numbers, and "none" leaves them out.
    """
    subject = SubjectRequest(
        mechanism=mechanism,
        synthesizer=synthesizer,
        library=library,
        engine=engine,
        generator=generator,
        graph=graph,
        order=order,
        interface=interface,
        domain=domain,
        synthetic_rows=synthetic_rows,
        options=options,
        python=python,
        timeout=timeout,
        epsilon=epsilon,
        delta=delta,
    )
    tables = TableRequest(
        data=data,
        schema=schema,
        columns=columns,
        bins=bins,
        decimal=decimal,
        keep_lines=keep_lines,
        drop_lines=drop_lines,
    )
    search = hunt_for(
        Request(subject, tables, relation, seed),
        pair=pair,
        claim=claim,
        probe=probe,
        runs=runs,
        minutes=minutes,
        confirm_minutes=confirm_minutes,
        must_catch=must_catch,
    )
    prepare(search.plan.subject)
    with open_workers(jobs, scheduler or "") as workers:
        if progress and (seconds := min(search.plan.usual_seconds / workers.jobs, search.seconds)) > 10:
            say(f"This hunt will take about {duration(seconds)}. Ctrl-C stops it, and what it has found stands.")
        follow_hunt(search.steps(workers, fresh=fresh), progress=progress)
    return HuntResult.of(search)
