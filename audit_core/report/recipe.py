"""The settings of an audit or a hunt, and the command and the Python that repeat it."""

import csv
import io
import shlex
from collections.abc import Mapping
from typing import Any

from audit_core.analysis import METHODS
from audit_core.auditing import Audit
from audit_core.option_text import write_option
from audit_core.scenario import Mechanism, Scenario
from audit_core.studies.hunt.search import DEFAULT_RUNS, Hunt

Settings = dict[str, Any]

# Settings at these values go without saying in a command. The rest are always spelled out.
_UNSPOKEN = {
    "graph": "fixed",
    "out_size": 10,
    "columns": 3,
    "synthetic_rows": 50,
    "order": 1,
    "threshold": "advantage",
    "confidence": 0.9,
    "timeout": Mechanism.timeout,
}


def _subject(scenario: Scenario) -> Settings:
    budget = {"epsilon": scenario.epsilon, "delta": scenario.delta}
    options = {"options": dict(scenario.options)} if scenario.options else {}
    if not (mechanism := scenario.mechanism):
        return {"engine": scenario.engine, "generator": scenario.generator, **budget, **options}
    python = {"python": mechanism.python} if mechanism.python else {}
    name = f"{mechanism.path or 'FILE.py'}:{mechanism.name}"
    return {"mechanism": name, **python, "timeout": mechanism.timeout, **budget, **options}


def audit_settings(audit: Audit) -> Settings:
    """The keyword arguments of `audit` or, for recorded runs, of `analyze`."""
    analysis, scenario = audit.analysis, audit.scenario
    if scenario:
        settings = _subject(scenario) | {"runs": audit.planned}
        if not scenario.tables.private:
            settings |= {"out_size": len(scenario.tables.rows), "columns": len(scenario.tables.columns)}
        if not scenario.mechanism:
            settings |= {
                "graph": scenario.graph,
                "order": scenario.order,
                "synthetic_rows": scenario.synthetic_rows,
            }
        settings |= audit.origin
    else:
        settings = {**audit.origin, "epsilon": audit.claim.epsilon, "delta": audit.claim.delta}
    if not (audit.runs and audit.runs.score is not None):
        settings["threat"] = analysis.threat
    settings |= {
        "method": analysis.method,
        "threshold": analysis.threshold,
        "confidence": analysis.confidence,
    }
    for name, usual in zip(("attack", "estimator", "probe"), (*METHODS[analysis.method], "none"), strict=True):
        if getattr(analysis, name) != usual:
            settings[name] = getattr(analysis, name)
    return settings | {"claim": audit.claim.kind, "seed": int(audit.seed)}


def hunt_settings(hunt: Hunt) -> Settings:
    settings = _subject(hunt.subject)
    if hunt.subject.graph == "adaptive":
        settings |= {"interface": hunt.subject.interface, "domain": hunt.subject.domain}
    settings |= {"pair": hunt.pair} if hunt.pair else {}
    settings |= {"runs": hunt.most_runs} if hunt.most_runs != DEFAULT_RUNS else {}
    settings |= {"probe": hunt.probe} if hunt.probe != "float" else {}
    return settings | {"claim": hunt.claim.kind, "seed": int(hunt.seed)}


def _spoken(settings: Mapping[str, Any]) -> Settings:
    own_table = "data" in settings  # where the number of synthetic rows has another default
    return {
        name: value
        for name, value in settings.items()
        if name not in _UNSPOKEN or value != _UNSPOKEN[name] or (own_table and name == "synthetic_rows")
    }


def _word(value: object) -> str:
    if isinstance(value, list):
        csv.writer(line := io.StringIO(), lineterminator="").writerow(value)
        return line.getvalue()
    return str(value)


def command(verb: str, settings: Mapping[str, Any]) -> str:
    words = ["tight-audit", verb]
    for name, value in _spoken(settings).items():
        if name == "path":
            words.append(f"./{value}" if value.startswith("-") else value)
        elif name == "options":
            words += [word for key, option in value.items() for word in ("--option", f"{key}={write_option(option)}")]
        else:
            words += [f"--{name.replace('_', '-')}", _word(value)]
    return shlex.join(words)


def audit_command(audit: Audit) -> str:
    return command("run" if audit.scenario else "analyze", audit_settings(audit))


def audit_python(audit: Audit) -> str:
    function = "audit" if audit.scenario else "analyze"
    arguments = "".join(f"    {name}={value!r},\n" for name, value in _spoken(audit_settings(audit)).items())
    return f"from audit_core import {function}\n\nresult = {function}(\n{arguments})\nprint(result)\n"
