"""From a runs file and the user's choices to an Audit. What they leave open is as in the audit that saved the file."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from audit_core.errors import InputError, given
from audit_core.game.analysis import Analysis
from audit_core.game.bounds.reach import check_must_catch
from audit_core.game.observe.runs_file import Recorded
from audit_core.game.play.streams import check_seed
from audit_core.questions.audit.audit import Audit, audit_recorded, recorded_claim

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
    audit = audit_recorded(recorded, analysis, claim, seed, use_score=keeps_score)
    return replace(audit, origin={**origin, **changed}, warnings=(*notes, *audit.warnings))
