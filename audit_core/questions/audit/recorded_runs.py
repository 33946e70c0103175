"""From a runs file and the user's choices to an Audit. What they leave open is as in the audit that saved the file."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from audit_core.errors import InputError, given
from audit_core.game.analysis import Analysis
from audit_core.game.attacks import recorded_scores, visible_names
from audit_core.game.attacks.online import enriched
from audit_core.game.bounds.claim_test import ClaimTest
from audit_core.game.bounds.reach import check_must_catch
from audit_core.game.bounds.sequential import SequentialTest
from audit_core.game.observe.runs import Runs
from audit_core.game.observe.runs_file import Recorded
from audit_core.game.play.streams import check_seed
from audit_core.limits import MIN_RUNS
from audit_core.privacy.claims import ADD_REMOVE, Claim
from audit_core.questions.audit.audit import Audit, audit_runs, online_attack
from audit_core.threads import one_thread

_OF_THE_CLAIM = ("epsilon", "delta", "claim", "relation")
_OF_THE_METHOD = ("method", "attack", "estimator", "threshold", "sequential")


def _analysis(saved: Mapping[str, Any], chosen: Mapping[str, Any]) -> Analysis:
    """The file's method gives way as a whole to another, and to any choice that does not go with it."""
    without_method = {name: value for name, value in saved.items() if name not in _OF_THE_METHOD}
    if "method" not in chosen or chosen["method"] == saved.get("method", Analysis.method):
        try:
            return Analysis(**{**saved, **chosen})
        except InputError:
            pass
    return Analysis(**{**without_method, **chosen})


def _keeps_score(saved: Mapping[str, Any], chosen: Mapping[str, Any]) -> bool:
    """Whether the user asks for no other attack than the one that gave the file's score and bets."""
    own = {"probe": Analysis.probe, **saved}
    if chosen.get("estimator") == "chi-squared" != own.get("estimator"):  # which reads a count of its own
        return False
    return all(chosen[name] == own.get(name) for name in ("threat", "attack", "probe") if name in chosen)


def recorded_claim(recorded: Recorded, **chosen: Any) -> tuple[Claim, list[str]]:
    """What the user chose, or else what the file states; and a note of each difference between the two."""
    chosen, stated = given(**chosen), recorded.stated
    merged: dict[str, Any] = {"claim": "approx", "relation": ADD_REMOVE} | stated | chosen
    if lacking := [name for name in ("epsilon", "delta") if name not in merged]:
        options = " and ".join(f"--{name}" for name in lacking)
        raise InputError(f"The file does not state the budget that its runs were made with. Give {options}.")
    if merged["delta"] == 0 and "claim" not in chosen:
        merged["claim"] = "approx"
    notes = [
        f"The file states {name} = {stated[name]}, but these runs were judged against {name} = {value}."
        for name, value in chosen.items()
        if name in stated
        and not (math.isclose(value, stated[name]) if isinstance(stated[name], float) else value == stated[name])
    ]
    return Claim(
        kind=merged["claim"], epsilon=merged["epsilon"], delta=merged["delta"], relation=merged["relation"]
    ), notes


def _in_turn(runs: Runs) -> Runs:
    """The k-th out run with the k-th in run."""
    outs, ins = np.flatnonzero(~runs.member), np.flatnonzero(runs.member)
    duels = min(len(outs), len(ins))
    return runs.take(np.column_stack([outs[:duels], ins[:duels]]).ravel())


def _audit(recorded: Recorded, analysis: Analysis, claim: Claim, seed: int, *, use_score: bool) -> Audit:
    """Judge the runs of a file: by its own score if `use_score`, or else by one that is learned from its features."""
    runs, warnings, test = recorded.runs, list(recorded.warnings), None
    if not use_score:
        runs = replace(runs, score=None)
    if analysis.sequential and recorded.bets is not None:
        test = SequentialTest.replayed(claim, analysis.false_alarm_rate, recorded.bets)
        runs = runs.take(slice(2 * test.duels))
    if runs.failed.all() and not (test or len(runs) < recorded.planned):
        raise InputError("Every run in the file has an error, so there is nothing to audit.")
    scores = None if runs.score is None else recorded_scores(runs, runs.score)
    if scores is not None and (blank := int(np.isnan(scores).sum())):
        warnings.append(f"{blank:,} runs have no score. They are taken for training runs and left out.")
    if analysis.probe == "float" and scores is None and not test and (note := _rounding_note(runs)):
        warnings.append(note)
    if analysis.sequential and not test:
        usable = runs if scores is None else replace(runs, score=scores).take(~np.isnan(scores))
        runs, online = _in_turn(usable), online_attack(analysis, claim, seed)
        if not len(runs):
            raise InputError("Both sides need scored runs.")
        if len(usable) > len(runs):
            warnings.append(f"{len(usable) - len(runs):,} runs have no partner on the other side, and were left out.")
        if runs.score is None:
            visible_names(runs, analysis.threat)
        seen = runs if runs.score is None else replace(runs, names=("score",), values=runs.score[:, np.newaxis])
        with one_thread():
            online.feed(enriched(seen, None, probe=analysis.probe == "float"))
        runs, test = runs.take(slice(2 * online.test.duels)), online.test
    is_stopped = len(recorded.runs) < recorded.planned and not (test and test.decided_at)
    if is_stopped and len(runs) < MIN_RUNS:
        audit = Audit(scenario=None, analysis=analysis, claim=claim, seed=seed, planned=0, runs=runs)
    else:
        audit = audit_runs(runs, analysis, claim, seed, test=test)
    if is_stopped:
        halt = "The game in the file ended before its last run, so only a sequential test's violation would count."
        audit = replace(audit, claim_test=ClaimTest(), planned=recorded.planned, halt=halt)
    allowed = max(recorded.planned, len(recorded.runs)) if audit.runs_to_verdict else 0
    engine = recorded.stated.get("engine", "")
    return replace(audit, runs_allowed=allowed, warnings=tuple(warnings), recorded_engine=engine)


def _rounding_note(runs: Runs) -> str:
    """A double needs 16 or 17 digits, and a spreadsheet keeps 15 at most."""
    values = runs.columns(runs.visible_to("white-box"))[:500]
    fractions = values[np.isfinite(values) & (values != np.round(values))][:2000]
    if values.size and not fractions.size:
        return "Every measurement in the file is a whole number or a rank, so the float probe had no bits to test."
    if len(fractions) < 20 or any(float(f"{value:.15g}") != value for value in fractions):
        return ""
    return (
        "No measurement in the file has over 15 digits, as after a spreadsheet has saved it. Their low-order bits are "
        "gone, so the float probe did not test them."
    )


def judge_recorded(recorded: Recorded, origin: Mapping[str, Any], **choices: Any) -> Audit:
    """`choices` are the keyword arguments of `analyze` that say how to judge, with None for one that was not given."""
    claim, notes = recorded_claim(recorded, **{name: choices.pop(name, None) for name in _OF_THE_CLAIM})
    saved, chosen = dict(recorded.settings), given(**choices)
    changed = {name: value for name, value in chosen.items() if saved.get(name, value) != value}
    is_same_claim = not notes and recorded.stated.keys() >= set(_OF_THE_CLAIM)
    notes += [
        f"The file states {name} = {saved[name]}, but these runs were judged with {name} = {value}."
        for name, value in changed.items()
    ]
    seed = chosen.pop("seed", saved.pop("seed", 0))
    analysis, keeps_score = _analysis(saved, chosen), _keeps_score(saved, chosen)
    check_seed(seed)
    check_must_catch(analysis.must_catch)
    if not (keeps_score and is_same_claim):  # a bet is against one claim, on what one attacker sees
        recorded = replace(recorded, bets=None)
    audit = _audit(recorded, analysis, claim, seed, use_score=keeps_score)
    return replace(audit, origin={**origin, **changed}, warnings=(*notes, *audit.warnings))
