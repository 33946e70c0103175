"""A check of one synthetic table as plain data, and its text, charts and report. Row numbers, but never a value."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from audit_core.arrays import Bools, Floats
from audit_core.checking.judging import CONFIDENCE, Attack, Check, Obstacle
from audit_core.game.fingerprint import library_versions
from audit_core.privacy.claims import CLAIMS, RELATIONS
from audit_core.report import check_words, recipe, style
from audit_core.report.plot import Axis, Line, Plot, rounded
from audit_core.report.records import Record, plain_data
from audit_core.report.shapes import Columns, OrNull
from audit_core.report.text import printable
from audit_core.report.wording import VERDICT_TITLES, percent
from audit_core.version import FORMAT_VERSION

_MOST_AT_RISK = 20
_MOST_LISTED = 30  # row numbers in a text; the JSON has all
_POINTS = 60
_COPY_WORDS = {"exact": "exact copy", "near": "near copy", "none": "no copy"}
_NAMES = {attack.value: name for attack, name in check_words.ATTACK_NAMES.items()}

SHAPE = {
    "verdict": OrNull(set(VERDICT_TITLES)),
    "obstacle": OrNull({obstacle.value for obstacle in Obstacle}),
    "claim": OrNull(set(CLAIMS)),
    "relation": set(RELATIONS),
    **dict.fromkeys(("verdict_reason", "summary", "scope", "command"), str),
    **dict.fromkeys(("epsilon", "epsilon_emp", "mu_emp", "mu_implied"), OrNull(float)),
    **dict.fromkeys(("delta", "confidence"), float),
    **dict.fromkeys(("training_rows", "synthetic_rows"), int),
    **{key: [str] for key in ("columns", "notes", "not_tested")},
    "holdout": OrNull({"rows": int, "exact_copies": int, "near_copies": int, "imbalances": [{"words": str}]}),
    "evidence": [{"words": str}],
    "copies": {"exact": [int], "near": [int]},
    "at_risk": [{"row": int, "score": float, "copy": set(_COPY_WORDS), "synthetic_row": OrNull(int)}],
    "lead_attack": set(_NAMES),
    "attacks": [
        {
            "attack": set(_NAMES),
            "epsilon_emp": OrNull(float),
            "scores": Columns(("score", "members"), beside={"others": [float]}),
            "guesses": Columns(("count", "share_right")),
        }
    ],
    "settings": dict,
    "versions": dict,
}


def _reaching(scores: Floats, thresholds: Floats) -> list[float]:
    if not len(scores):
        return []
    return rounded(1 - np.searchsorted(np.sort(scores), thresholds) / len(scores))


def _attack_record(check: Check, attack: Attack) -> Record:
    scores, is_member = check.scores[attack], check.is_member
    thresholds = np.linspace(scores.min(), scores.max(), _POINTS)
    counts = np.unique(np.geomspace(min(10, len(scores)), len(scores), _POINTS).round().astype(int))
    hits = np.cumsum(is_member[check.ranking(attack)])[counts - 1]
    return {
        "attack": attack,
        "epsilon_emp": check.bounds.get(attack),
        "scores": {
            "score": rounded(thresholds),
            "members": _reaching(scores[is_member], thresholds),
            "others": _reaching(scores[~is_member], thresholds),
        },
        "guesses": {"count": counts.tolist(), "share_right": rounded(hits / counts)},
    }


def _lead_attack(check: Check) -> Attack:
    """The one to show first: that with the highest bound, among those that refute the claim if any does."""
    return max(check.evidence or Attack, key=lambda attack: check.bounds.get(attack, 0))


def _kind_of_copy(check: Check, at: int) -> str:
    if check.copies.is_exact[at]:
        return "exact"
    return "near" if check.copies.is_near[at] else "none"


def _at_risk(check: Check, attack: Attack) -> list[Record]:
    ranking, scores = check.ranking(attack), check.scores[attack]
    top = ranking[check.is_member[ranking] & (scores[ranking] > 0)][:_MOST_AT_RISK]
    return [
        {
            "row": check.places[at] + 1,
            "score": rounded([scores[at]])[0],
            "copy": _kind_of_copy(check, at),
            "synthetic_row": check.copies.source_of[at] + 1 if check.copies.source_of[at] >= 0 else None,
        }
        for at in top
    ]


def _training_rows(check: Check, marked: Bools) -> list[int]:
    return np.sort(check.places[marked & check.is_member] + 1).tolist()


def _holdout(check: Check) -> Record | None:
    if not check.sizes.others:
        return None
    return {
        "rows": check.sizes.others,
        "exact_copies": np.sum(check.copies.is_exact & ~check.is_member),
        "near_copies": np.sum(check.copies.is_near & ~check.is_member),
        "imbalances": [
            {"sign": each.sign, "column": each.column, "words": check_words.imbalance_words(each)}
            for each in check.imbalances
        ],
    }


def check_record(check: Check, settings: Mapping[str, Any], *, added_columns: int = 0) -> Record:
    """All that `--json` prints. `settings` are the arguments that repeat it."""
    claim, lead = check.question.claim, _lead_attack(check)
    record = {
        "format_version": FORMAT_VERSION,
        "verdict": check.verdict,
        "obstacle": check.obstacle,
        "verdict_reason": check_words.reason(check),
        "summary": check_words.summary(check),
        "scope": check_words.WHAT_IT_IS,
        "epsilon_emp": check.epsilon_emp,
        "mu_emp": check.mu_emp,
        "mu_implied": claim.mu_implied if claim and claim.kind == "gdp" else None,
        "confidence": CONFIDENCE,
        "claim": claim.kind if claim else None,
        "epsilon": float(claim.epsilon) if claim else None,
        "delta": float(check.question.delta),
        "relation": check.question.relation,
        "evidence": [
            {
                "attack": attack,
                "guesses": test.count,
                "hits": test.hits,
                "words": check_words.evidence_words(check, attack, test),
            }
            for attack, test in check.evidence.items()
        ],
        "catchable_copies": check.catchable_copies,
        "power": check_words.power(check),
        "training_rows": check.sizes.members,
        "synthetic_rows": check.synthetic_rows,
        "columns": check.columns,
        "holdout": _holdout(check),
        "copies": {
            "exact": _training_rows(check, check.copies.is_exact),
            "near": _training_rows(check, check.copies.is_near),
        },
        "lead_attack": lead,
        "at_risk": _at_risk(check, lead),
        "attacks": [_attack_record(check, attack) for attack in Attack],
        "notes": check_words.notes(check, delta_assumed="delta" not in settings, added_columns=added_columns),
        "not_tested": check_words.NOT_TESTED,
        "settings": dict(settings),
        "command": recipe.command("check", settings),
        "versions": dict(library_versions()),
    }
    return plain_data(record)


def title(record: Record) -> str:
    """The verdict in words."""
    return VERDICT_TITLES[record["verdict"]] if record["verdict"] else "No verdict"


def attack_name(attack: str) -> str:
    """The attack that a record calls `attack`, to stand after "by"."""
    return _NAMES[attack]


def reasons(record: Record) -> list[str]:
    """The evidence for a violation, or against the split."""
    imbalances = record["holdout"]["imbalances"] if record["holdout"] else []
    return [each["words"] for each in (*record["evidence"], *imbalances)]


def figures(record: Record) -> list[tuple[str, str, str]]:
    """Each figure's name, value and meaning."""
    sure = percent(record["confidence"])
    listed = (
        ("ε_emp", record["epsilon_emp"], ".2f", f"a {sure} lower bound on ε at δ = {record['delta']:.4g}"),
        ("Claimed ε", record["epsilon"], ".4g", f"the promise for {RELATIONS[record['relation']]}"),
        ("μ_emp", record["mu_emp"], ".3f", f"a {sure} lower bound on μ, if the curve is Gaussian"),
        ("Implied μ", record["mu_implied"], ".3f", "that of Gaussian noise which is calibrated to the claim"),
    )
    return [(name, format(value, form), meaning) for name, value, form, meaning in listed if value is not None]


def tables_line(record: Record) -> str:
    """The sizes of the tables, and the relation."""
    held = f"{record['holdout']['rows']:,}" if record["holdout"] else "none"
    return (
        f"{record['training_rows']:,} training rows, {held} held out and {record['synthetic_rows']:,} synthetic, in "
        f"{len(record['columns'])} columns. Neighbouring tables differ by {RELATIONS[record['relation']]}."
    )


def copy_lines(record: Record) -> list[str]:
    """How many rows have a copy on each side, and which training rows they are."""
    lines = []
    for kind, rows in ((kind, record["copies"][kind]) for kind in ("exact", "near")):
        line = f"{kind.capitalize()} copies: of {len(rows):,} training rows"
        if record["holdout"]:
            line += f", and of {record['holdout'][f'{kind}_copies']:,} held-out rows"
        if rows:
            line += f". Training rows {', '.join(map(str, rows[:_MOST_LISTED]))}"
        if len(rows) > _MOST_LISTED:
            line += f" and {len(rows) - _MOST_LISTED:,} more, which the JSON lists"
        lines.append(f"{line}.")
    return lines


def risk_title(record: Record) -> str:
    """The heading of the rows most at risk."""
    return f"Training rows most at risk, by {attack_name(record['lead_attack'])}"


def risk_rows(record: Record) -> list[dict[str, str]]:
    """Each row's cells, by their column's title."""
    return [
        {
            "Training row": str(each["row"]),
            "Score": f"{each['score']:.3g}",
            "Copy": _COPY_WORDS[each["copy"]],
            "Synthetic row": str(each["synthetic_row"] or ""),
        }
        for each in record["at_risk"]
    ]


def _risk_line(each: Record) -> str:
    line = f"Row {each['row']}: score {each['score']:.3g}, {_COPY_WORDS[each['copy']]}"
    return f"{line}." if each["copy"] == "none" else f"{line} in synthetic row {each['synthetic_row']}."


def check_text(record: Record) -> str:
    """The verdict first, then the figures and the rows, and last what was not tested."""
    heading = f"{title(record)} ({record['verdict']})" if record["verdict"] else title(record)
    lines = [f"{heading}. {record['verdict_reason']}", *(f"  {words}" for words in reasons(record))]
    lines += [record["summary"], record["scope"], ""]
    lines += [f"  {name:<10} {value:<7} {meaning}" for name, value, meaning in figures(record)]
    lines.append(f"  {'Tables':<10} {tables_line(record)}")
    sections = {
        "Copies": copy_lines(record),
        risk_title(record): [_risk_line(each) for each in record["at_risk"][:10]],
        "Notes": record["notes"],
        "Not tested": record["not_tested"],
    }
    for name, items in sections.items():
        if items:
            lines += ["", name, *(f"  - {item}" for item in items)]
    return printable(lines)


def _scores_plot(scores: Record, attack: str) -> Plot:
    sides = (
        ("Training rows", "members", style.MEMBER, style.SOLID),
        ("Holdout", "others", style.NEUTRAL, style.DASHED),
    )
    lines = []
    for label, key, colour, dash in sides:
        shares = np.array(scores[key])
        if shares.any():  # a log axis has no 0
            lines.append(Line(label, np.array(scores["score"])[shares > 0], shares[shares > 0], colour, dash, 2.5))
    decades = int(np.ceil(-np.log10(min(np.min(line.y) for line in lines)))) or 1
    ticks = [10.0**-power for power in range(decades + 1)]
    shown = Axis("Share of rows that reach it", (ticks[-1], 1), log=True, ticks=ticks, form="~g")
    return Plot(Axis(f"Score by {attack_name(attack)}"), shown, lines)


def _guesses_plot(record: Record, guesses: Record) -> Plot:
    ends = (guesses["count"][0], guesses["count"][-1])
    odds = record["training_rows"] / record["holdout"]["rows"]
    lines = [
        Line("The attack", guesses["count"], guesses["share_right"], style.MEASURED, width=2.5),
        Line("Blind guesses", ends, [odds / (1 + odds)] * 2, style.NEUTRAL, style.DOTTED),
    ]
    # Under replace, the limit moves with the number of guesses, and so is no straight line.
    if record["claim"] == "approx" and record["relation"] != "replace":
        allowed = odds * np.exp(record["epsilon"])
        lines.append(
            Line("What ε allows, but for luck", ends, [allowed / (1 + allowed)] * 2, style.PROMISED, style.DASHED)
        )
    ticks = [10**power for power in range(7) if ends[0] <= 10**power <= ends[1]]
    x = Axis("Top-scoring rows that are called members", ends, log=True, ticks=ticks)
    return Plot(x, Axis("Share that were trained on", (0, 1.02)), lines, legend_columns=2)


def plots_of(record: Record, attack: str | None = None) -> dict[str, tuple[str, Plot]]:
    """The charts of one attack, by default the leading one, by name and each with its caption."""
    attack = attack or record["lead_attack"]
    shown = {each["attack"]: each for each in record["attacks"]}[attack]
    scores = replace(_scores_plot(shown["scores"], attack), source=source_of(record))
    if not record["holdout"]:
        caption = "The scores of the training rows. Without a holdout there is nothing to hold them against."
        return {"scores": (caption, scores)}
    guesses = replace(_guesses_plot(record, shown["guesses"]), source=source_of(record))
    return {
        "scores": ("A leak lifts the training rows' curve above the holdout's.", scores),
        "guesses": ("How often the surest guesses are right.", guesses),
    }


def source_of(record: Record) -> str:
    """What a check's charts name. It has no engine and no runs, so the claim and the tables' sizes stand for them."""
    claim = f"ε = {record['epsilon']:.4g}, δ = {record['delta']:.4g}" if record["claim"] else "no claim"
    rows = f"{record['synthetic_rows']:,} synthetic, {record['training_rows']:,} training"
    if record["holdout"]:
        rows += f", {record['holdout']['rows']:,} held out"
    return f"One release, no fit · {claim} · rows: {rows}"


def try_out(record: Record) -> None:
    """Make what a page or a report would, so that a damaged result fails here."""
    risk_rows(record)
    for attack in (record["lead_attack"], *(each["attack"] for each in record["attacks"])):
        for _, plot in plots_of(record, attack).values():
            plot.spec()
