"""What the manual of the last release shows keeps working: its names, its commands and its links into the app."""

import shutil
from pathlib import Path

import pytest

import audit_core
from audit_core import HuntResult, InputError, Result, audit, hunt, load_result, mu_lower_bound
from tests.helpers import ROOT, long_case, mechanism
from tests.ui.test_pages import opened

STORED = Path(__file__).with_name("0a541fd")
FIGURES = "verdict mu_emp epsilon_emp mu_implied mu_direct relation runs runs_to_verdict would_catch engine"
REPORTED = "to_dict save_json save_report save_chart charts"


def test_the_exports():
    commands = "review plan trace audit hunt check split analyze survey libraries load_result compare mu_lower_bound"
    classes = "Result HuntResult ReviewResult PlanResult TraceResult CheckResult Split Comparison Survey InputError"
    assert all(callable(getattr(audit_core, name)) for name in f"{commands} {classes}".split())
    assert all(hasattr(audit_core, name) for name in audit_core.__all__)


@pytest.mark.parametrize(
    ("name", "class_name", "keys", "others"),
    [
        ("audit", "Result", FIGURES, f"{REPORTED} curve save_runs"),
        ("hunt", "HuntResult", FIGURES, f"{REPORTED} findings save_scripts"),
        ("trace", "TraceResult", "verdict spent fits", f"{REPORTED} steps findings save_scripts"),
        ("review", "ReviewResult", "verdict spent would_catch", f"{REPORTED} publish findings save_scripts"),
        (
            "plan",
            "PlanResult",
            "epsilon delta mu accuracy inference singling_out columns",
            f"{REPORTED} tolerable_epsilon points curve",
        ),
        ("check", "CheckResult", "verdict epsilon_emp", f"{REPORTED} at_risk"),
        ("comparison", "Comparison", "beyond_luck", "to_dict save_json"),
        ("survey", "Survey", "", "to_dict save_json save_report rows"),
    ],
)
def test_the_attributes_of_results(name, class_name, keys, others):
    result = load_result(STORED / f"{name}.json")
    saved = result.to_dict()
    assert type(result) is getattr(audit_core, class_name)
    assert [getattr(result, key) for key in keys.split()] == [saved.get(key) for key in keys.split()]
    assert [each for each in others.split() if not hasattr(result, each)] == []
    for key in {"findings", "rows", "points", "steps"} & set(others.split()):  # whose items were dicts
        for item, plain in zip(getattr(result, key), saved[key], strict=True):
            assert all(name in item and item[name] == item.get(name) == value for name, value in plain.items())


@pytest.mark.parametrize(
    ("page", "link"),
    [
        ("how_it_works", {"epsilon": "10"}),
        ("audit", {"graph": "adaptive"}),
        ("trace", {"subject": "dpmm", "hunted": "aim", "rounds": "1"}),
        ("leak_hunt", {"fault": "domain-from-data", "pair": "unseen"}),
    ],
)
def test_the_links_into_the_app(page, link):
    app = opened(page, **link)
    assert not (app.exception or app.warning)
    for name, value in link.items():
        assert "".join(app.query_params[name]).removesuffix(".0") == value


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("run --runs 200 --report report.html", 0),
        ("run --runs 200 --method paper --threat black-box", 0),
        ("run --engine simulated --generator aim --order 2 --epsilon 2 --json", 0),
        ("run --graph adaptive --generator mst --runs 80 --option compress=true", 0),
        ("run --graph adaptive --generator aim --option rounds=1 --runs 80", 4),
        ("run --engine simulated --data TABLE.csv --threat black-box --runs 200", 0),
        ("run --engine simulated --data TABLE.csv --columns LOAN,JOB --bins 4 --order 2 --target-row 17 --runs 200", 0),
        ("run --engine simulated --save runs.csv", 0),
        ("run --mechanism noisy_counts.py:synthesize --runs 200 --claim gdp", 0),
        ("hunt --mechanism noisy_counts.py:synthesize --claim gdp --pair unseen --runs 200", 0),
        ("hunt --engine simulated --option fault=fixed-seed", 3),
        long_case("hunt --interface pipeline --pair missing --confirm-minutes 0", 3),
        ("hunt --domain inferred --pair unseen", 3),
    ],
)
def test_the_documented_commands(here, tmp_path, monkeypatch, line, status):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "examples" / "noisy_counts.py", tmp_path)
    Path("TABLE.csv").write_text("LOAN,JOB\n" + "".join(f"{100 * row},{'abc'[row % 3]}\n" for row in range(30)))
    code, output, errors = here(*line.split(), "--jobs", 1)
    assert code == status and output, errors


def test_the_documented_python(tmp_path):
    result = audit(engine="simulated", epsilon=2, runs=20_000)
    assert isinstance(result, Result) and (result.verdict, result.runs, result.engine) == (
        "none-found",
        20_000,
        "simulated",
    )
    assert result.mu_emp < result.mu_direct > result.mu_implied
    result.save_report(tmp_path / "report.html")
    assert '<meta name="format-version" content="2">' in (tmp_path / "report.html").read_text()
    assert mu_lower_bound(out_scores=range(100), in_scores=range(30, 130), confidence=0.9) == pytest.approx(
        0.78, abs=0.01
    )
    found = hunt(mechanism("true_row_count"), pair="unseen", jobs=1)
    assert isinstance(found, HuntResult) and found.mu_emp == found.findings[0]["mu_at_least"] > 0
    assert found.mu_implied < found.mu_direct and found.runs == found.to_dict()["runs"]
    with pytest.raises(InputError):
        audit(epsilon=0)
