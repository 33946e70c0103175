"""An option's flag, keyword, control and repeat command agree, since all come from its declaration."""

import inspect
import random
import shlex
from dataclasses import fields
from pathlib import Path

import pytest
import typer

import audit_core
from audit_core import InputError
from audit_core.cli import cli
from audit_core.game.analysis import Analysis
from audit_core.limits import CLAIMS
from audit_core.options.repeat_command import command, python
from audit_core.privacy.claims import RELATIONS
from audit_core.questions.audit.request import AnalyzeRequest, AuditRequest, JudgingOptions
from audit_core.questions.check.request import CheckRequest, SplitRequest
from audit_core.questions.hunt.request import HuntRequest
from audit_core.questions.plan.request import PlanRequest
from audit_core.questions.review.request import ReviewRequest
from audit_core.questions.survey.request import SurveyRequest
from audit_core.questions.trace.request import TraceRequest
from audit_core.subjects.marginals.subject import GENERATORS, GRAPHS
from audit_core.tables.battery import PAIR_KINDS
from audit_core.ui.widgets.settings import CONTROLS, defaults, moved_options

COMMANDS = typer.main.get_command(cli).commands
FUNCTIONS = {
    **{AuditRequest: "audit", AnalyzeRequest: "analyze", HuntRequest: "hunt", TraceRequest: "trace"},
    **{PlanRequest: "plan", ReviewRequest: "review", SurveyRequest: "survey", CheckRequest: "check"},
    SplitRequest: "split",
}
OUTPUTS = {SplitRequest: ["--training", "t.csv", "--holdout", "h.csv"]}
TEXTS = ["a.csv", "two words.py:f", "it's", 'say "x"', "$HOME", "-x", "é,1"]
every_request = pytest.mark.parametrize("kind", FUNCTIONS, ids=FUNCTIONS.values())


def value_for(option, settings, rng):
    if option.name == "columns":
        return rng.sample(TEXTS, 2) if {"data", "schema"} & settings.keys() else rng.randint(2, 4)
    if listed := {"options": {"a": 1, "b": "1", "c": None}, "libraries": ["x", "y:z"], "epsilons": [0.5, 2]}.get(
        option.name
    ):
        return listed
    if option.choices:
        return rng.choice(list(option.choices))
    if option.kind is bool:
        return rng.random() < 0.5
    if option.kind in (int, float):
        low, high = option.limits or ((1, 9) if option.kind is int else (0.6, 0.9))
        usual = option.default_beside(settings)
        return option.kind(rng.choice([low, high, high if usual is None else usual]))
    return rng.choice(TEXTS)


def random_settings(kind, rng):
    while True:
        settings = {}
        for name, option in kind.declared().items():
            if option.flag is not None and (option.is_required or rng.random() < 0.5):
                settings[name] = value_for(option, settings, rng)
        try:
            kind(**settings)
        except InputError:  # some options go only with others
            continue
        return settings


def meant(kind, given):
    """Each option's value, with the defaults filled in."""
    given = {
        name: str(value) if isinstance(value, Path) else value for name, value in given.items() if value is not None
    }
    if "path" in given:
        given["path"] = given["path"].removeprefix("./")
    return {
        name: given.get(name, option.default_beside(given))
        for name, option in kind.declared().items()
        if name != "progress"
    }


class Called(Exception):
    pass


@every_request
def test_a_repeat_command_and_its_python_ask_for_the_same(kind, monkeypatch, tmp_path):
    def stand_in(**keywords):
        raise Called(keywords)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(vars(audit_core), FUNCTIONS[kind], stand_in)
    rng = random.Random(0)
    for _ in range(30):
        settings = random_settings(kind, rng)
        line = command(kind, settings)
        with pytest.raises(Called) as by_flags:
            COMMANDS[kind.verb].main([*shlex.split(line)[2:], *OUTPUTS.get(kind, [])], standalone_mode=False)
        assert meant(kind, by_flags.value.args[0]) == meant(kind, settings), line
        if kind is not SurveyRequest:  # which offers no program
            with pytest.raises(Called) as by_keywords:
                exec(python(line, settings), {})
            assert meant(kind, by_keywords.value.args[0]) == meant(kind, settings), line


@every_request
def test_every_option_is_a_flag_and_a_documented_keyword(kind):
    function = getattr(audit_core, FUNCTIONS[kind])
    names = {each.name for each in fields(kind)}
    assert set(inspect.signature(function).parameters) == names
    assert all(f"\n    {name}: " in function.__doc__ for name in names)
    flags = {each.name for each in COMMANDS[kind.verb].params}
    assert names - flags <= {"progress"}
    assert flags - names <= {"save", "report", "scripts", "as_json", "training", "holdout"}


def test_a_control_sets_its_option():
    assert moved_options(HuntRequest, defaults()) == {}
    values = defaults() | {"hunt_runs": 200, "runs": 300, "order": CONTROLS["order"].parse("2"), "pair": "missing"}
    assert moved_options(HuntRequest, values) == {"runs": 200, "order": 2, "pair": "missing"}
    assert moved_options(AuditRequest, values) == {"runs": 300, "order": 2}


def test_the_declared_choices_are_those_of_the_work():
    known = {"pair": PAIR_KINDS, "generator": GENERATORS, "graph": GRAPHS, "relation": RELATIONS, "claim": CLAIMS}
    assert {name: list(HuntRequest.declared()[name].choices) for name in known} == {
        name: list(choices) for name, choices in known.items()
    }
    assert {each.name for each in fields(Analysis)} == {"claim", *JudgingOptions.declared()}


def test_a_choice_that_overrules_a_runs_file_is_repeated(tmp_path):
    audit_core.audit(engine="simulated", runs=100, confidence=0.95, jobs=1).save_runs(tmp_path / "runs.csv")
    assert "--confidence 0.9 " in audit_core.analyze(tmp_path / "runs.csv", confidence=0.9).to_dict()["command"]


def test_the_hunt_within_a_trace_is_repeated_by_a_hunts_own_flags():
    leaky = {"engine": "simulated", "options": {"fault": "true-row-count"}}
    record = audit_core.trace(**leaky, pair="paper", fits=12, runs=200, jobs=1).to_dict()
    assert "--fits 12" in record["command"] and "--fits" not in record["hunt"]["command"]
