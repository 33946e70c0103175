"""Every control of the app, by its name in a link.

An option that is declared with a label has a control by that alone. The others here are the app's own: those of its
lessons, and forms of an option that suit one page.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from audit_core.errors import InputError, check_between, check_count, check_probability
from audit_core.limits import EPSILON_RANGE, MAX_COLUMNS, MAX_SYNTHETIC_ROWS, MIN_RUNS
from audit_core.options.declaration import Request
from audit_core.privacy.risk import PAPER_DELTA
from audit_core.questions.audit.request import AuditRequest
from audit_core.questions.audit.studies.repeats import SWEEPS
from audit_core.questions.check.request import CheckRequest, SplitRequest
from audit_core.questions.hunt.request import HuntRequest
from audit_core.questions.plan.request import PlanRequest
from audit_core.questions.review.request import ReviewRequest
from audit_core.questions.trace.request import TraceRequest
from audit_core.subjects.option_text import read_option
from audit_core.subjects.simulated import FAULTS
from audit_core.ui import limits
from audit_core.ui.widgets.control_kinds import FROM_FILE, Hidden, Number, OneOf, Pins, Stated, control_of

Values = Mapping[str, Any]
_MOST_SYNTHETIC_ROWS = 10_000  # fewer than the library takes, since visitors share one server
_MU_RANGE = (1e-6, 45)


def _whole(low: int, high: int) -> Callable[[str, object], None]:
    return partial(check_count, low=low, high=high)


def _within(low: float, high: float) -> Callable[[str, object], None]:
    return partial(check_between, low=low, high=high)


def _check_runs(name: str, value: object) -> None:
    check_count(name, value, MIN_RUNS, limits.most_runs())
    if isinstance(value, int) and value % 2:
        raise InputError(f"{name} counts both sides together, so it must be even; got {value:,}.")


FIXED_GAME = ("epsilon", "delta", "runs", "out_size", "order", "generator", "columns", "synthetic_rows", "seed")
GAME = (*FIXED_GAME, "graph", "tables", "relation", "compress", "rounds")

_AUDIT, _PLAN = AuditRequest.declared(), PlanRequest.declared()
# Where two requests have an option of one address, the later one's control stands.
_OF_OPTIONS = {
    option.address or name: control_of(option)
    for request in (SplitRequest, CheckRequest, PlanRequest, TraceRequest, HuntRequest, ReviewRequest, AuditRequest)
    for name, option in request.declared().items()
    if option.label
}

# fmt: off
CONTROLS: dict[str, Number | OneOf | Pins | Stated | Hidden] = {
    **_OF_OPTIONS,
    # A lesson or a shared server allows these less than the library does.
    "delta": control_of(replace(
        _AUDIT["delta"], help="The slack in (ε, δ)-DP. The paper uses 0.01; real releases use far less.",
        check=check_probability), PAPER_DELTA),
    "runs": control_of(replace(_AUDIT["runs"], limits=None, check=_check_runs)),
    "synthetic_rows": control_of(replace(_AUDIT["synthetic_rows"], limits=(1, _MOST_SYNTHETIC_ROWS))),
    "generator": control_of(replace(_AUDIT["generator"], choices={"mst": "MST", "aim": "AIM"})),
    "hunted": control_of(replace(_AUDIT["generator"], help="Each runs whole, with its own selection of marginals.")),
    "file_decimal": _OF_OPTIONS["decimal"],
    "columns": Number(
        "Columns", "Binary columns in the tables. The budget is split among more marginals.",
        3, (1, 2, 3, 4, 5, 6, 8), _whole(1, MAX_COLUMNS)),
    "tables": OneOf(
        "Tables", "On the paper's tables selection leaks little. A search finds tables on which it leaks most.",
        {"searched": "Searched", "paper": "The paper's"}),
    "compress": OneOf(
        "Domain compression", "Merge the values that look rare, as dpmm does by default.",
        {"off": "Off", "on": "On"}),
    "test": OneOf(
        "Verdict", "Test once at the end, or after every pair of runs, which decides sooner on a large leak.",
        {"fixed": "At the end", "sequential": "Sequential"}),
    "engine": Hidden("simulated|dpmm", "simulated"),
    "take": Hidden(r"\d{0,15}"),  # which of the games that were played afresh
    "uploads": Hidden(r"[a-z ,]{0,80}"),  # the kinds of file that this visitor had given
    "kept": Hidden(r"(\d{1,3},){0,100}\d{0,3}"),  # the positions of a table's chosen columns
    "row": Hidden(r"\d{0,7}"),
    "unit": Hidden(r"row|\d{0,3}"),  # who is a person: each row, or the position of the column that says so
    "table_rows": Number(
        "Synthetic rows (0: by the table)",
        "Rows in each release. At 0 a plan takes the table's own number, and an audit that number up to 1,000.",
        0, (0, 10, 50, 100, 300, 1000, 3000), _whole(0, _MOST_SYNTHETIC_ROWS)),
    "minutes": Number(
        "Minutes on dpmm", "A game or hunt on dpmm ends after this time, and says what its runs could catch.",
        10.0, (0.5, 1.0, 2.0, 5.0, 10.0, 30.0), _within(0.05, 240)),
    "check_claim": OneOf(
        "Claim to test", "With no claim you get the lower bound on ε alone, and no verdict.",
        {"approx": "(ε, δ)", "pure": "ε alone, with δ = 0", "gdp": "μ-GDP", "none": "None"}),
    "copied": Number(
        "Rows that the made-up generator copies (%)", "It copies this share of its training rows, with a little noise.",
        1, (0, 1, 2, 3, 5, 10, 25, 50, 100), _whole(0, 100)),
    "held_out": Number(
        "Rows to hold out (%)", SplitRequest.declared()["holdout_share"].help,
        50, (10, 20, 30, 40, 50), _whole(1, 99)),
    "review_minutes": Number(
        "Minutes", "For the trace, the accuracy and the hunt together. More time reaches more pairs of tables.",
        5.0, (0.5, 1.0, 2.0, 5.0, 10.0, 30.0), _within(0.05, 240)),
    "hunt_tables": OneOf(
        "Columns of the pairs", "Three made-up columns, or those of your table, whose most exposed rows are tried too.",
        {"usual": "Made up", "own": "Your table"}),
    "file_epsilon": Stated("ε", "The budget that the runs were made with. Empty: the file's.", _within(*EPSILON_RANGE)),
    "file_delta": Stated("δ", "Use 0 for pure ε-DP. Empty: the file's.", partial(check_probability, or_zero=True)),
    "file_relation": OneOf(
        "Neighbours", "How the two tables differed. Adding or removing a record is assumed if the file does not say.",
        {FROM_FILE: "The file's own", "add-remove": "Add or remove", "replace": "Replace"}),
    "attack": OneOf(
        "Paper's classifier", "What learns the score in the paper's recipe.",
        {"xgboost": "XGBoost", "random-forest": "Random forest"}),
    "estimator": OneOf(
        "Paper's estimator", "How the test counts become a bound. The χ² baseline reads one noisy count instead.",
        {"bayes": "Bayesian", "clopper-pearson": "Clopper–Pearson", "chi-squared": "χ² baseline"}),
    "axes": OneOf(
        "Axes", "Log axes show the corner where the attacker is rarely wrong.",
        {"linear": "Linear", "log": "Log"}),
    "cut": Number(
        "Threshold", "Call a run “in” if its score is higher than this percentage of all scores.",
        50, tuple(range(1, 100)), _whole(1, 99)),
    "repeats": Number(
        "Repeats", "Independent audits of each variant. Their spread is the luck in any one of them.",
        5, (1, 3, 5, 10, 20), _whole(1, 50)),
    "sweep": OneOf(
        "Vary", "The setting that changes along the axis. The others stay as in the sidebar.",
        {name: title for name, (title, _) in SWEEPS.items()}),
    "tightness": Number(
        "Share of the implied μ to reach (%)", "How close a typical tight bound should come to the truth.",
        95, (50, 80, 90, 95, 98, 99), _whole(1, 99)),
    "noise": Number(
        "Share of its due noise that a faulty generator adds (%)", "A smaller fault takes more runs to catch.",
        80, (30, 50, 67, 80, 90, 95, 99), _whole(1, 99)),
    "given": OneOf(
        "Start from", "The notation in which you know the guarantee.",
        {"budget": "(ε, δ)", "rho": "ρ", "mu": "μ"}),
    "rho": Number(
        "ρ", "The zCDP budget, which MST and AIM spend internally.",
        0.1, (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0), _within(*(mu**2 / 2 for mu in _MU_RANGE))),
    "mu": Number(
        "μ", "How many standard deviations apart the two tables' releases are.",
        0.5, (0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 3.0, 6.0), _within(*_MU_RANGE)),
    "accuracy": Number(
        "Tolerable attacker accuracy (%)", "How often an attacker may guess right. A coin is right 50% of the time.",
        60.0, (51.0, 52.0, 55.0, 60.0, 65.0, 70.0, 75.0, 80.0, 90.0, 95.0, 99.0), _within(50.01, 99.99)),
    "plan_from": OneOf(
        "Start from", "Find the largest ε for a risk that you can tolerate, or the risk of an ε that you have chosen.",
        {"risk": "A tolerable risk", "epsilon": "ε"}),
    "delta_from": OneOf(
        "Choice of δ", "A real release needs a δ well below one over the rows. The paper's 0.01 is for teaching.",
        {"table": "By the table", "set": "Set it"}),
    "release_rows": Number(
        "Rows to publish", "Choose this without regard to the table: its own number of rows is private.",
        1000, (), _whole(1, MAX_SYNTHETIC_ROWS)),
    "plan_engine": OneOf(
        "Fit with", "dpmm is slower, and its pipeline bins the raw table itself. The minutes below limit all three.",
        {"simulated": "The simulation", "dpmm": "dpmm's model", "pipeline": "dpmm's pipeline"}),
    "base_rate": Number(
        "Base rate (%)", _PLAN["base_rate"].help,
        10.0, (0.1, 1.0, 5.0, 10.0, 20.0, 50.0, 80.0), _within(0.0001, 99.99)),
    "truth": Number(
        "True μ", "The scores are drawn with exactly this leak.",
        0.45, (0.0, 0.45, 1.0, 3.0, 6.0), _within(0, 10)),
    "each": Number(
        "Runs a side", "The size of each repeated audit.",
        500, (50, 500, 5000), _whole(10, 50_000)),
    "audits": Number(
        "Audits", "How often the audit is repeated.",
        300, (100, 300, 1000), _whole(10, 1000)),
    "scores": OneOf(
        "Scores", "Gaussian scores are the best attack's. The others are what a poor attack might give.",
        {"gaussian": "Gaussian", "tied": "Heavily tied", "reversed": "Reversed", "constant": "Constant"}),
    "subject": OneOf(
        "Code to test", "A simulated generator with a fault planted takes seconds. Real dpmm takes minutes.",
        {"planted": "Planted fault", "dpmm": "Real dpmm"}),
    "fault": OneOf(
        "Planted fault", "The detectors are not told which fault was planted.",
        {name: FAULTS[name] for name in [*list(FAULTS)[1:], "none"]}),
    "rounds": Number(
        "AIM's rounds (0 is its default)", "How many rounds AIM plans its budget for.",
        0, (), _whole(0, 1000)),
    "file_claim": OneOf(
        "Claim to test", "Choose μ-GDP only if every step is Gaussian, and ρ-zCDP if the generator accounts in ρ.",
        {FROM_FILE: "The file's own, or (ε, δ)", "approx": "(ε, δ)", "zcdp": "ρ-zCDP", "gdp": "μ-GDP"}),
    "file_settings": OneOf(
        "Method and seed", "The file says how it was judged when it was saved. Keep that, or choose anew.",
        {FROM_FILE: "The file's own", "chosen": "Choose"}),
    "file_threat": OneOf(
        "Score", "Use the file's own score where it has one, or learn one from its features.",
        {"score": "The file's own, if any", "hybrid": "Learn: hybrid", "black-box": "Learn: black-box",
         "white-box": "Learn: white-box"}),
}
# fmt: on
PINS = Pins({name: CONTROLS[name].parse for name in (*FIXED_GAME, "graph", "threat", "method")}, most=5)
CONTROLS["pins"] = PINS


def defaults() -> dict[str, Any]:
    """Every control's value before the visitor changes it, within this server's limits."""
    values = {name: control.default for name, control in CONTROLS.items()}
    return values | {"runs": min(10_000, limits.most_runs() // 2 * 2)}


def moved_options(request: type[Request], values: Values) -> dict[str, Any]:
    """The options of this request whose controls are not at their defaults."""
    moved = {}
    for name, option in request.declared().items():
        address = option.address or name
        if option.label and address in values and (value := values[address]) != CONTROLS[address].default:
            is_spelled = isinstance(value, str) and option.kind is not str
            moved[name] = read_option(value) if is_spelled else value
    return moved
