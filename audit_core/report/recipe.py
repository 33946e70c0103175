"""The settings of an audit or a hunt, and the command and the Python that repeat it."""

import csv
import io
import os
import re
import shlex
import subprocess
from collections.abc import Mapping
from typing import Any

from audit_core.analysis import FALSE_ALARMS, METHODS
from audit_core.auditing import Audit
from audit_core.hunting.inquiry import Inquiry
from audit_core.hunting.search import Hunt
from audit_core.option_text import write_option
from audit_core.privacy.claims import ADD_REMOVE
from audit_core.subjects.hosted.code import DEFAULT_TIMEOUT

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
    "timeout": DEFAULT_TIMEOUT,
    "relation": ADD_REMOVE,
}
_SEARCHES = ("hunt", "trace", "review")
_BARE = re.compile(r"[\w./:=+-]+")
_SAFE_IN_DOUBLE_QUOTES = re.compile(r'[^"$`\\!%]*')  # in sh, cmd and PowerShell alike


def audit_settings(audit: Audit) -> Settings:
    """The keyword arguments of `audit` or, for recorded runs, of `analyze`."""
    analysis, scenario = audit.analysis, audit.scenario
    if scenario:
        settings = scenario.subject.settings() | {"runs": max(audit.planned, audit.runs_allowed)}
        if not {"data", "schema", "pair"} & audit.origin.keys():
            settings |= {"out_size": len(scenario.pair.rows), "columns": len(scenario.pair.schema)}
        settings |= audit.origin
    else:
        settings = {**audit.origin, "epsilon": audit.claim.epsilon, "delta": audit.claim.delta}
    if not (audit.runs and audit.runs.score is not None):
        settings["threat"] = analysis.threat
    settings |= {"method": analysis.method, "threshold": analysis.threshold, "confidence": analysis.confidence}
    usual = dict(zip(("attack", "estimator"), METHODS[analysis.method], strict=True))
    for name, value in (
        usual | {"probe": "none", "sequential": False, "false_alarm_rate": FALSE_ALARMS, "must_catch": None}
    ).items():
        if getattr(analysis, name) != value:
            settings[name] = getattr(analysis, name)
    return settings | {"relation": audit.claim.relation, "claim": audit.claim.kind, "seed": int(audit.seed)}


def hunt_settings(hunt: Hunt) -> Settings:
    """The keyword arguments of `hunt`."""
    plan = hunt.plan
    settings = plan.subject.settings() | hunt.origin
    if plan.only_kind:
        settings["pair"] = plan.only_kind
    if plan.probe != "float":
        settings["probe"] = plan.probe
    return settings | {"relation": plan.claim.relation, "claim": plan.claim.kind, "seed": int(plan.seed)}


def trace_settings(inquiry: Inquiry) -> Settings:
    """The keyword arguments of `trace`, whose probe is off unless it is asked for."""
    settings = hunt_settings(inquiry.template)
    if settings.pop("probe", "float") == "float":
        settings["probe"] = "float"
    return settings


def _spoken(verb: str, settings: Mapping[str, Any]) -> Settings:
    unspoken = dict(_UNSPOKEN)
    if "data" in settings:  # where the number of synthetic rows has another default
        del unspoken["synthetic_rows"]
    if verb == "analyze" or "library" in settings:  # which may have another of their own
        del unspoken["relation"]
    if verb == "plan" or (verb in _SEARCHES and settings.get("engine") != "simulated"):
        unspoken["graph"] = "adaptive"
    return {name: value for name, value in settings.items() if name not in unspoken or value != unspoken[name]}


def _word(value: object) -> str:
    if isinstance(value, list):
        csv.writer(line := io.StringIO(), lineterminator="").writerow(value)
        return line.getvalue()
    return str(value)


def quoted(word: str, platform: str = os.name) -> str:
    """As one word of a command in this platform's shell."""
    if _BARE.fullmatch(word):
        return word
    if _SAFE_IN_DOUBLE_QUOTES.fullmatch(word):
        return f'"{word}"'
    # list2cmdline quotes only for a space, and cmd has other special characters.
    return '"' + subprocess.list2cmdline([f" {word}"])[2:] if platform == "nt" else shlex.quote(word)


def command(verb: str, settings: Mapping[str, Any]) -> str:
    """The command line for these keyword arguments."""
    words = ["tight-audit", verb]
    for name, value in _spoken(verb, settings).items():
        if name == "path":
            words.append(f"./{value}" if value.startswith("-") else value)
        elif name == "options":
            words += [word for key, option in value.items() for word in ("--option", f"{key}={write_option(option)}")]
        else:
            words += [f"--{name.replace('_', '-')}", *([] if value is True else [_word(value)])]
    return " ".join(map(quoted, words))


def python(record: Mapping[str, Any]) -> str:
    """A program that repeats a result."""
    verb = record["command"].split()[1]
    function = "audit" if verb == "run" else verb
    arguments = "".join(f"    {name}={value!r},\n" for name, value in _spoken(verb, record["settings"]).items())
    return f"from audit_core import {function}\n\nresult = {function}(\n{arguments})\nprint(result)\n"
