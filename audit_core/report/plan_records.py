"""A Planning as plain data: all that its JSON, text, report and page are made from."""

from dataclasses import replace

import numpy as np

from audit_core.privacy.claims import CLAIMS, RELATIONS
from audit_core.privacy.risk import Guarantee
from audit_core.report import plan_words, recipe
from audit_core.report.records import Record, plain_data, versions
from audit_core.report.shapes import OrNull
from audit_core.studies.errors import GROUP_SIZES
from audit_core.studies.plans import Planning
from audit_core.studies.risks import DEFAULT_BASE_RATE, Risks
from audit_core.studies.usefulness import Curve, Point
from audit_core.tables.shown_bins import shown_cells, shown_levels
from audit_core.version import FORMAT_VERSION

KEY = "inference"  # no other kind of result has it
_USUAL_PEOPLE = 10_000  # among whom one is singled out, where there is no table
_FALSE_ALARMS = 0.01
_WORST_MARGINALS, _SHOWN_CELLS = 5, 25

SHAPE = {
    **dict.fromkeys(("epsilon", "delta", "accuracy", "inference", "base_rate", "members_found"), float),
    **dict.fromkeys(("false_alarms", "singling_out", "singling_out_base_rate"), float),
    **dict.fromkeys(("mu", "rho", "independent_error"), OrNull(float)),
    **dict.fromkeys(("rows_per_person", "releases", "fits", "fits_planned", "fits_failed", "fits_unreadable"), int),
    **dict.fromkeys(("engine", "generator", "evidence_about", "halt"), OrNull(str)),
    **dict.fromkeys(("composed", "provisional", "out_of_time"), bool),
    **dict.fromkeys(("summary", "command"), str),
    **{key: [str] for key in ("columns", "notes", "failures")},
    "claim": set(CLAIMS),
    "relation": set(RELATIONS),
    "advertised": {"epsilon": float, "delta": float, "accuracy": float},
    "tolerable": OrNull(dict.fromkeys(("accuracy", "inference", "epsilon"), OrNull(float))),
    "table_rows": OrNull(int),
    "epsilons": [float],
    "points": [
        {
            **dict.fromkeys(("epsilon", "error", "error_low", "error_high"), float),
            **dict.fromkeys(("accuracy", "inference", "measured_accuracy"), OrNull(float)),
            **dict.fromkeys(("fits", "synthetic_rows"), int),
            "model_limited": bool,
            "worst_marginals": [{"columns": [str], "error": float}],
            "groups": [{"least": int, "most": OrNull(int), "groups": int, "error": float}],
        }
    ],
    "marginal": OrNull(
        {"columns": [str], "cells": [{"levels": OrNull([str]), "real": float, "synthetic": float}], "error": float}
    ),
    "settings": dict,
    "versions": dict,
}


def plan_record(planning: Planning) -> Record:
    """All that is ever shown or saved of a plan, as far as it has got."""
    risks, curve = planning.risks, planning.curve
    subject = replace(risks.subject, epsilon=planning.epsilon) if risks.subject else None
    scope = subject.scope(risks.relation) if subject else None
    settings = _settings(planning)
    hosts = {
        name: version for each in (curve.fitted if curve else ()) for name, version in each.provenance.versions.items()
    }
    record = plain_data(
        {
            "format_version": FORMAT_VERSION,
            **_risk_keys(planning),
            "engine": subject.engine if subject else None,
            "generator": settings.get("generator"),
            "evidence_about": scope.evidence_about if scope else None,
            **_accuracy_keys(planning),
            "settings": settings,
            "command": recipe.command("plan", settings),
            "versions": versions(hosts),
        }
    )
    notes = [*(scope.caveats if scope and not record["composed"] else ()), *planning.warnings]
    return record | {"summary": plan_words.summary(record), "notes": [*plan_words.notes(record), *notes]}


def _settings(planning: Planning) -> Record:
    """The keyword arguments of `plan`."""
    risks, stakes = planning.risks, planning.risks.stakes
    settings = risks.subject.settings() if risks.subject else {}
    if not planning.curve:
        settings.pop("synthetic_rows", None)
    settings |= {"epsilon": planning.epsilon, "delta": risks.delta, "relation": risks.relation}
    usual = {"rows_per_person": 1, "releases": 1, "base_rate": DEFAULT_BASE_RATE}
    settings |= {name: value for name, value in vars(stakes).items() if value != usual.get(name)}
    if risks.kind:
        settings["claim"] = risks.kind
    return settings | dict(planning.origin)


def _risk_keys(planning: Planning) -> Record:
    risks, stakes, epsilon = planning.risks, planning.risks.stakes, planning.epsilon
    guarantee, claim = risks.guarantee(epsilon), risks.claim(epsilon)
    alone = Guarantee.of(
        replace(claim, kind="approx"), rows_per_person=stakes.rows_per_person, releases=stakes.releases
    )
    by_chance = 1 / (len(planning.curve.binned.codes) if planning.curve else _USUAL_PEOPLE)
    tolerable = {
        "accuracy": stakes.tolerable_accuracy,
        "inference": stakes.tolerable_inference,
        "epsilon": planning.tolerable_epsilon,
    }
    return {
        "epsilon": epsilon,
        "delta": risks.delta,
        "claim": guarantee.kind,
        "relation": risks.relation,
        "rows_per_person": stakes.rows_per_person,
        "releases": stakes.releases,
        "mu": guarantee.mu,
        "rho": guarantee.rho,
        "composed": risks.composed_rho(epsilon) is not None,
        "accuracy": guarantee.accuracy,
        "false_alarms": _FALSE_ALARMS,
        "members_found": guarantee.success(_FALSE_ALARMS),
        "singling_out_base_rate": by_chance,
        "singling_out": guarantee.success(by_chance),
        "base_rate": stakes.base_rate,
        "inference": guarantee.success(stakes.base_rate),
        "advertised": {"epsilon": claim.epsilon, "delta": claim.delta, "accuracy": alone.accuracy},
        "tolerable": tolerable if stakes.has_tolerance else None,
    }


def _accuracy_keys(planning: Planning) -> Record:
    curve = planning.curve
    fitted, points = (curve.fitted, curve.points) if curve else ([], [])
    keys: Record = {
        "table_rows": None,
        "columns": [],
        "epsilons": [],
        "points": [],
        "marginal": None,
        "independent_error": None,
        "fits": planning.done,
        "fits_planned": planning.planned,
        "fits_failed": sum(len(each.failures) for each in fitted),
        "failures": sorted({failure for each in fitted for failure in each.failures}),
        "fits_unreadable": sum(each.unreadable for each in fitted),
        "out_of_time": False,
        "halt": None,
        "provisional": False,
    }
    if not curve:
        return keys
    own = next((point for point in points if point.epsilon == planning.epsilon), None)
    return keys | {
        "table_rows": len(curve.binned.codes),
        "columns": list(curve.binned.levels),
        "epsilons": sorted(curve.epsilons),
        "points": [_point(point, curve, planning.risks) for point in points],
        "marginal": _worst_marginal(own, curve) if own else None,
        "independent_error": curve.yardstick.independent_error if points else None,
        "out_of_time": curve.out_of_time,
        "halt": curve.halt or None,
        "provisional": len(points) < len(curve.epsilons),
    }


def _point(point: Point, curve: Curve, risks: Risks) -> Record:
    names, yardstick = list(curve.binned.levels), curve.yardstick
    guarantee = risks.guarantee_if_any(point.epsilon)
    by_marginal = np.mean([each.by_marginal for each in point.errors], axis=0)
    by_group_size = np.mean([each.by_group_size for each in point.errors], axis=0)
    tops = [*(size - 1 for size in GROUP_SIZES[1:]), None]
    low, high = np.quantile(point.by_fit, [0.1, 0.9])
    return {
        "epsilon": point.epsilon,
        "error": point.by_fit.mean(),
        "error_low": low,
        "error_high": high,
        "fits": len(point.errors),
        "synthetic_rows": round(np.median([each.rows for each in point.errors])),
        "accuracy": guarantee.accuracy if guarantee else None,
        "inference": guarantee.success(risks.stakes.base_rate) if guarantee else None,
        "measured_accuracy": point.measured_accuracy,
        "model_limited": point.held_back,
        "worst_marginals": [
            {"columns": [names[column] for column in yardstick.cliques[at]], "error": by_marginal[at]}
            for at in np.argsort(-by_marginal, kind="stable")[:_WORST_MARGINALS]
        ],
        "groups": [
            {"least": least, "most": most, "groups": groups, "error": error}
            for least, most, groups, error in zip(GROUP_SIZES, tops, yardstick.groups, by_group_size, strict=True)
            if groups
        ],
    }


def _worst_marginal(point: Point, curve: Curve) -> Record | None:
    """The real marginal that is furthest off on average, beside that of the first synthetic table.

    Only one is ever given: from two that share a column, a hidden cell could be worked out.
    """
    yardstick, binned = curve.yardstick, curve.binned
    at = int(np.argmax(np.mean([each.by_marginal for each in point.errors], axis=0)))
    clique, real, synthetic = (
        yardstick.cliques[at],
        *(yardstick.marginal(c, at) for c in (yardstick.real, point.example)),
    )
    shown = shown_cells(real.ravel(), _SHOWN_CELLS).reshape(real.shape)
    if not shown.any():
        return None
    levels = [shown_levels(binned, column) for column in clique]
    real, synthetic = real / real.sum(), synthetic / synthetic.sum()
    cells: list[Record] = [
        {
            "levels": [names[code] for names, code in zip(levels, cell, strict=True)],
            "real": round(real[cell], 3),
            "synthetic": round(synthetic[cell], 3),
        }
        for cell in map(tuple, np.argwhere(shown))
    ]
    if real[~shown].any() or synthetic[~shown].any():
        rest = {"real": round(real[~shown].sum(), 3), "synthetic": round(synthetic[~shown].sum(), 3)}
        cells.append({"levels": None, **rest})
    names = list(binned.levels)
    return {"columns": [names[column] for column in clique], "error": point.errors[0].by_marginal[at], "cells": cells}
