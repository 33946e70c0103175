"""Every control of the app: its name in a link, its default, its help and the values it may take."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from audit_core.checks import InputError, check_between, check_count, check_probability
from audit_core.game.play import MIN_RUNS
from audit_core.hunting.plan import DEFAULT_RUNS, RUNS_RANGE
from audit_core.privacy.accounting import EPSILON_RANGE
from audit_core.privacy.risk import MOST_RELEASES, MOST_ROWS_PER_PERSON
from audit_core.studies.repeats import SWEEPS
from audit_core.subjects.simulated import FAULTS
from audit_core.tables.battery import PAIR_KINDS
from audit_core.tables.binning import BINS_RANGE
from audit_core.tables.pair import MAX_COLUMNS, MAX_ROWS
from audit_core.ui import limits
from audit_core.ui.control_kinds import FROM_FILE, Choice, Hidden, Number, Pins, Stated

Values = Mapping[str, Any]
_MOST_SYNTHETIC_ROWS = 10_000  # fewer than the library takes, since visitors share one server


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

# fmt: off
CONTROLS: dict[str, Number | Choice | Pins | Stated | Hidden] = {
    "epsilon": Number(
        "ε", "The privacy budget that the generator is given. Smaller means more noise.",
        1.0, (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 3.0, 5.0, 10.0, 20.0), _within(*EPSILON_RANGE)),
    "delta": Number(
        "δ", "The slack in (ε, δ)-DP. The paper uses 0.01; real releases use far less.",
        0.01, (1e-12, 1e-9, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1), check_probability),
    "runs": Number(
        "Runs", "Games played, both tables together. Four times the runs halve the uncertainty.",
        10_000, (100, 300, 1000, 3000, 10_000, 30_000, 100_000, 300_000, 1_000_000), _check_runs),
    "out_size": Number(
        "D_out size", "Identical rows in the table without the target.",
        10, (1, 2, 5, 10, 30, 100, 1000), _whole(1, MAX_ROWS)),
    "columns": Number(
        "Columns", "Binary columns in the tables. The budget is split among more marginals.",
        3, (1, 2, 3, 4, 5, 6, 8), _whole(1, MAX_COLUMNS)),
    "synthetic_rows": Number(
        "Synthetic rows", "Rows in each release. Few rows blur what a black-box attacker sees.",
        50, (5, 10, 20, 50, 100, 300, 1000), _whole(1, _MOST_SYNTHETIC_ROWS)),
    "seed": Number(
        "Seed", "Another seed is another, independent audit. No seed fixes dpmm's noise.",
        0, tuple(range(10)), _whole(0, 2**32 - 1)),
    "order": Choice(
        "Marginal order", "The widest marginals measured: single columns, pairs or triples.",
        {"1": "1", "2": "2", "3": "3"}),
    "generator": Choice(
        "Generator", "On a fixed graph MST measures a chain of marginals and AIM all. At order 1 they are alike.",
        {"mst": "MST", "aim": "AIM"}),
    "graph": Choice(
        "Algorithm", "The paper fixes which marginals are measured. The whole algorithm selects them from the data.",
        {"fixed": "Fixed graph", "adaptive": "Whole"}),
    "tables": Choice(
        "Tables", "On the paper's tables selection leaks little. A search finds tables on which it leaks most.",
        {"searched": "Searched", "paper": "The paper's"}),
    "compress": Choice(
        "Domain compression", "Merge the values that look rare, as dpmm does by default.",
        {"off": "Off", "on": "On"}),
    "relation": Choice(
        "Neighbours", "The tables differ by one added record or, if the number of rows is public, by one replaced.",
        {"add-remove": "Add or remove", "replace": "Replace"}),
    "test": Choice(
        "Verdict", "Test once at the end, or after every pair of runs, which decides sooner on a large leak.",
        {"fixed": "At the end", "sequential": "Sequential"}),
    "engine": Hidden("simulated|dpmm", "simulated"),
    "take": Hidden(r"\d{0,15}"),  # which of the games that were played afresh
    "uploads": Hidden(r"[a-z ,]{0,80}"),  # the kinds of file that this visitor had given
    "kept": Hidden(r"(\d{1,3},?){0,60}"),  # the positions of a table's chosen columns
    "row": Hidden(r"\d{0,6}"),
    "table_rows": Number(
        "Synthetic rows (0: by the table)",
        "Rows in each release. At 0 a plan takes the table's own number, and an audit that number up to 1,000.",
        0, (0, 10, 50, 100, 300, 1000, 3000), _whole(0, _MOST_SYNTHETIC_ROWS)),
    "minutes": Number(
        "Minutes on dpmm", "A game or hunt on dpmm ends after this time, and says what its runs could catch.",
        10.0, (0.5, 1.0, 2.0, 5.0, 10.0, 30.0), _within(0.05, 240)),
    "check_claim": Choice(
        "Claim to test", "With no claim you get the lower bound on ε alone, and no verdict.",
        {"approx": "(ε, δ)", "gdp": "μ-GDP", "none": "None"}),
    "check_delta": Number(
        "δ", "The δ that the generator claims; 0 for pure ε-DP. A large δ leaves one release nothing to prove.",
        1e-6, (0.0, 1e-12, 1e-9, 1e-6, 1e-5, 1e-4, 1e-3, 0.01), partial(check_probability, or_zero=True)),
    "copied": Number(
        "Rows that the made-up generator copies (%)", "It copies this share of its training rows, with a little noise.",
        1, (0, 1, 2, 3, 5, 10, 25, 50, 100), _whole(0, 100)),
    "held_out": Number(
        "Rows to hold out (%)", "Half makes the check strongest.",
        50, (10, 20, 30, 40, 50), _whole(1, 99)),
    "plant": Number(
        "Made-up records to plant", "Each has a label and extreme values of its own, so a leak of rare values shows.",
        0, (0, 100, 300, 1000, 3000), _whole(0, 100_000)),
    "review_minutes": Number(
        "Minutes", "For the trace, the accuracy and the hunt together. More time reaches more pairs of tables.",
        2.0, (0.5, 1.0, 2.0, 5.0, 10.0, 30.0), _within(0.05, 240)),
    "hunt_runs": Number(
        "Most runs on one pair", "Only a pair that looks promising gets them all. Fewer runs miss fainter leaks.",
        DEFAULT_RUNS, (200, 1000, 4000, 10_000, DEFAULT_RUNS, 100_000), _whole(*RUNS_RANGE)),
    "hunt_tables": Choice(
        "Columns of the pairs", "Three made-up columns, or those of your table, whose most exposed rows are tried too.",
        {"usual": "Made up", "own": "Your table"}),
    "file_epsilon": Stated("ε", "The budget that the runs were made with. Empty: the file's.", _within(*EPSILON_RANGE)),
    "file_delta": Stated("δ", "Use 0 for pure ε-DP. Empty: the file's.", partial(check_probability, or_zero=True)),
    "file_relation": Choice(
        "Neighbours", "How the two tables differed. Adding or removing a record is assumed if the file does not say.",
        {FROM_FILE: "The file's own", "add-remove": "Add or remove", "replace": "Replace"}),
    "threat": Choice(
        "Threat model", "What the attacker sees: the synthetic rows (black-box), the noisy counts (white-box) or both.",
        {"hybrid": "Hybrid", "black-box": "Black-box", "white-box": "White-box"}),
    "method": Choice(
        "Method", "Tight: the best attack and a bound from ranks. Paper: XGBoost, one threshold and a Bayesian bound.",
        {"tight": "Tight", "paper": "Paper"}),
    "attack": Choice(
        "Paper's classifier", "What learns the score in the paper's recipe.",
        {"xgboost": "XGBoost", "random-forest": "Random forest"}),
    "threshold": Choice(
        "Paper's threshold", "What the threshold maximises on the validation runs.",
        {"advantage": "Advantage", "mu": "μ̂"}),
    "estimator": Choice(
        "Paper's estimator", "How the test counts become a bound. The χ² baseline reads one noisy count instead.",
        {"bayes": "Bayesian", "clopper-pearson": "Clopper–Pearson", "chi-squared": "χ² baseline"}),
    "claim": Choice(
        "Claim to test", "A fixed graph promises μ-GDP, and the whole algorithm ρ-zCDP. (ε, δ) is weaker.",
        {"auto": "The one that applies", "gdp": "μ-GDP", "zcdp": "ρ-zCDP", "approx": "(ε, δ)"}),
    "axes": Choice(
        "Axes", "Log axes show the corner where the attacker is rarely wrong.",
        {"linear": "Linear", "log": "Log"}),
    "cut": Number(
        "Threshold", "Call a run “in” if its score is higher than this percentage of all scores.",
        50, tuple(range(1, 100)), _whole(1, 99)),
    "repeats": Number(
        "Repeats", "Independent audits of each variant. Their spread is the luck in any one of them.",
        5, (1, 3, 5, 10, 20), _whole(1, 50)),
    "sweep": Choice(
        "Vary", "The setting that changes along the axis. The others stay as in the sidebar.",
        {name: title for name, (title, _) in SWEEPS.items()}),
    "tightness": Number(
        "Share of the implied μ to reach (%)", "How close a typical tight bound should come to the truth.",
        95, (50, 80, 90, 95, 98, 99), _whole(1, 99)),
    "noise": Number(
        "Share of its due noise that a faulty generator adds (%)", "A smaller fault takes more runs to catch.",
        80, (30, 50, 67, 80, 90, 95, 99), _whole(1, 99)),
    "given": Choice(
        "Start from", "The notation in which you know the guarantee.",
        {"budget": "(ε, δ)", "rho": "ρ", "mu": "μ"}),
    "rho": Number(
        "ρ", "The zCDP budget, which MST and AIM spend internally.",
        0.1, (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0), _within(1e-12, 1000)),
    "mu": Number(
        "μ", "How many standard deviations apart the two tables' releases are.",
        0.5, (0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 3.0, 6.0), _within(1e-6, 45)),
    "accuracy": Number(
        "Tolerable attacker accuracy (%)", "How often an attacker may guess right. A coin is right 50% of the time.",
        60.0, (51.0, 52.0, 55.0, 60.0, 65.0, 70.0, 75.0, 80.0, 90.0, 95.0, 99.0), _within(50.01, 99.99)),
    "plan_from": Choice(
        "Start from", "Find the largest ε for a risk that you can tolerate, or the risk of an ε that you have chosen.",
        {"risk": "A tolerable risk", "epsilon": "ε"}),
    "delta_from": Choice(
        "Choice of δ", "A real release needs a δ well below one over the rows. The paper's 0.01 is for teaching.",
        {"table": "By the table", "set": "Set it"}),
    "plan_engine": Choice(
        "Fit with", "dpmm is slower, and its pipeline bins the raw table itself. The minutes below limit all three.",
        {"simulated": "The simulation", "dpmm": "dpmm's model", "pipeline": "dpmm's pipeline"}),
    "rows_per_person": Number(
        "Rows a person", "The most rows that one person has. Each further row weakens the guarantee.",
        1, (1, 2, 3, 5, 10, 20), _whole(1, MOST_ROWS_PER_PERSON)),
    "releases": Number(
        "Releases", "How many tables are made from the same people, each with this budget.",
        1, (1, 2, 4, 12, 52), _whole(1, MOST_RELEASES)),
    "base_rate": Number(
        "Base rate (%)", "How often an attacker would guess a person's attribute right without that person's rows.",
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
    "scores": Choice(
        "Scores", "Gaussian scores are the best attack's. The others are what a poor attack might give.",
        {"gaussian": "Gaussian", "tied": "Heavily tied", "reversed": "Reversed", "constant": "Constant"}),
    "subject": Choice(
        "Code to test", "A simulated generator with a fault planted takes seconds. Real dpmm takes minutes.",
        {"planted": "Planted fault", "dpmm": "Real dpmm"}),
    "fault": Choice(
        "Planted fault", "The detectors are not told which fault was planted.",
        {name: FAULTS[name] for name in [*list(FAULTS)[1:], "none"]}),
    "hunted": Choice(
        "Generator", "Each runs whole, with its own selection of marginals.",
        {"mst": "MST", "aim": "AIM", "privbayes": "PrivBayes"}),
    "interface": Choice(
        "Interface", "The model takes integer codes. The pipeline also bins and encodes a raw table.",
        {"model": "Model", "pipeline": "Pipeline"}),
    "domain": Choice(
        "Domain", "Whether dpmm is told the possible values or reads them from the data.",
        {"given": "Given", "inferred": "Inferred"}),
    "rounds": Number(
        "AIM's rounds (0 is its default)", "How many rounds AIM plans its budget for.",
        0, (0, 1, 2, 3, 10), _whole(0, 1000)),
    "pair": Choice(
        "Pair of tables", "Every kind, or one alone, which is quicker.",
        {"all": "All pairs"} | {name: name.capitalize() for name in PAIR_KINDS}),
    "bins": Number(
        "Bins", "Levels in each column: quantiles of numbers, or the commonest categories. Missing is one more.",
        4, (2, 3, 4, 5, 6, 8, 10, 20), _whole(*BINS_RANGE)),
    "decimal": Choice(
        "Decimal mark", "Needed only where the file leaves it open, as with 1,234.",
        {"auto": "From the file", "point": "Point", "comma": "Comma"}),
    "file_decimal": Choice(
        "Decimal mark", "Needed only where the file leaves it open, as with 1,234.",
        {"auto": "From the file", "point": "Point", "comma": "Comma"}),
    "file_claim": Choice(
        "Claim to test", "Choose μ-GDP only if every step is Gaussian, and ρ-zCDP if the generator accounts in ρ.",
        {FROM_FILE: "The file's own, or (ε, δ)", "approx": "(ε, δ)", "zcdp": "ρ-zCDP", "gdp": "μ-GDP"}),
    "file_threat": Choice(
        "Score", "Use the file's own score where it has one, or learn one from its features.",
        {"score": "The file's own, if any", "hybrid": "Learn: hybrid", "black-box": "Learn: black-box",
         "white-box": "Learn: white-box"}),
    "probe": Choice(
        "Float probe", "Also read the low-order bits of the released numbers.",
        {"none": "Off", "float": "On"}),
}
# fmt: on
PINS = Pins({name: CONTROLS[name].parse for name in (*FIXED_GAME, "threat", "method")}, most=5)
CONTROLS["pins"] = PINS


def defaults() -> dict[str, Any]:
    """Every control's value before the visitor changes it, within this server's limits."""
    values = {name: control.default for name, control in CONTROLS.items()}
    return values | {"runs": min(10_000, limits.most_runs() // 2 * 2)}
