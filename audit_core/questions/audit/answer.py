"""The functions `audit` and `analyze`: from a request to its work, and on to its result."""

from dataclasses import dataclass, replace
from typing import Any

from audit_core.errors import given, refuse
from audit_core.game.analysis import Analysis
from audit_core.game.observe import runs_file
from audit_core.game.play.chunks import Game
from audit_core.game.play.play import Play, check_runs, seconds_allowed, usual_runs
from audit_core.game.play.workers import open_workers
from audit_core.game.scenario import Scenario
from audit_core.options.groups import FitRequest, GameOptions
from audit_core.options.keywords import with_keywords_of
from audit_core.options.setup import Setup, set_up
from audit_core.present.progress import follow_play, prepare, say
from audit_core.present.text import printable
from audit_core.questions.audit.audit import audit_play, check_analysis, online_attack, until_decided
from audit_core.questions.audit.recorded_runs import judge_recorded
from audit_core.questions.audit.release_size import after_pilots
from audit_core.questions.audit.request import AnalyzeRequest, AuditRequest, JudgingOptions
from audit_core.questions.audit.result import Result
from audit_core.questions.audit.worst_pair import searched_pair
from audit_core.tables.battery import Battery
from audit_core.tables.files.sheet import read_file
from audit_core.tables.pair import worst_case

_MOST_SUGGESTIONS = 6


@with_keywords_of(AuditRequest)
def audit(request: AuditRequest) -> Result:
    """Fit a generator again and again to two tables that differ by one record, and measure how well it hides that.

    With no arguments it audits dpmm's MST on the paper's tables. Bad input raises `InputError`.
    """
    runs, target_row, progress = request.runs, request.target_row, request.progress
    analysis = Analysis(claim=request.claim or "", **request.part(JudgingOptions).beyond())
    staged = game_for(request)
    game, given_tables = staged.game, staged.setup.tables
    planned = usual_runs(game) if runs is None else runs
    check_runs(game, planned)
    check_analysis(analysis, game.scenario)
    if progress and given_tables and given_tables.table and target_row is None:
        say("Suggested targets (the first is used; choose another with --target-row):")
        suggested = given_tables.table.suggested(coded=game.scenario.subject.takes_codes)[:_MOST_SUGGESTIONS]
        say(printable([f"  row {each.row}: {each.reason}" for each in suggested]))

    play = Play(game, int(planned), seconds_allowed(runs, request.minutes), warnings=staged.setup.cautions)
    online = online_attack(analysis, game.scenario.claim(analysis.claim), request.seed) if analysis.sequential else None
    prepare(game.scenario.subject)
    with open_workers(request.jobs, request.scheduler or "") as workers:
        steps = play.steps(workers, fresh=request.fresh)
        if online:
            steps = until_decided(steps, online, analysis)
        if full_size := staged.setup.full_size(target_row):
            steps = after_pilots(steps, play, full_size, analysis, workers)
        follow_play(steps, progress=progress)
    moved = {"target_row": play.game.scenario.pair.position + 1}
    origin = staged.origin | (staged.setup.size_unsaid if play.game is game else moved)
    return Result.of(replace(audit_play(play, analysis, online=online), origin=origin))


@with_keywords_of(AnalyzeRequest)
def analyze(request: AnalyzeRequest) -> Result:
    """Judge runs that were made anywhere.

    A file that `audit` saved is judged as it was then, but for the arguments that are given. Its score is used unless
    `threat`, `attack` or `probe` is given and is not what the file states; then one is learned from the features.
    A sequential test takes the k-th run without the target with the k-th run with it.
    """
    recorded = runs_file.read_runs(read_file(request.path, runs_file.LIMITS), decimal=request.decimal or "")
    origin = given(path=str(request.path), decimal=request.decimal)
    judged = judge_recorded(recorded, origin, **request.beyond(but=("path", "decimal")))
    return Result.of(judged)


@dataclass(frozen=True)
class Staged:
    """An audit's Game, with the arguments that name its tables."""

    setup: Setup
    game: Game
    origin: dict[str, Any]


def game_for(request: AuditRequest) -> Staged:
    """The one pair of tables that it asks for."""
    setup, pair, out_size, target_row = set_up(request), request.pair, request.out_size, request.target_row
    subject, relation = setup.subject, setup.relation
    origin = setup.origin | request.beyond(FitRequest, GameOptions, JudgingOptions, but=["pair"])
    if setup.tables:
        refuse("with data or a schema, which decide the tables", out_size=out_size, pair=pair)
    if setup.tables and setup.tables.table:
        table = setup.tables.table
        if target_row is None:
            target_row = table.suggested(coded=subject.takes_codes)[0].row
        origin["target_row"] = target_row
        played = table.pair(target_row, relation, coded=subject.takes_codes)
    elif pair == "searched":
        refuse("with a searched pair", out_size=out_size, target_row=target_row)
        played = searched_pair(subject, **given(columns=request.columns), relation=relation, seed=request.seed)
        origin |= {"pair": pair, "columns": len(played.schema)}
    else:
        refuse("without data", target_row=target_row)
        if setup.tables:
            battery = Battery(setup.tables.schema, relation)
            played = (battery.person() or battery.paper())[0]
        else:
            played = worst_case(**given(out_size=out_size, columns=request.columns), relation=relation)
    return Staged(setup, Game(Scenario(subject, played), request.seed), origin)
