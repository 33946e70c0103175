import re
import shlex

import pytest

from audit_core import audit
from audit_core.options import repeat_command
from tests.helpers import cli_json


@pytest.mark.parametrize(
    "settings",
    [
        {"epsilon": 2, "order": 2, "generator": "aim", "out_size": 3, "method": "paper", "threshold": "mu", "seed": 4},
        {"data": "my table.csv", "columns": ["a, b", "it's"], "bins": 2, "threat": "black-box", "synthetic_rows": 50},
    ],
)
def test_the_command_and_the_python_repeat_the_audit(tmp_path, monkeypatch, settings):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my table.csv").write_text('"a, b",it\'s,c\n' + "1,x,1\n2,y,1\n3,x,2\n" * 5)
    first = audit(engine="simulated", runs=2000, **settings)
    assert first.mu_emp > 0
    exec(repeat_command.python(first.command, first.settings), names := {})
    assert names["result"].mu_emp == first.mu_emp
    again = cli_json(*shlex.split(first.to_dict()["command"])[1:], "--fresh")
    assert again == first.to_dict()


def test_the_report_is_whole_and_fetches_nothing(tmp_path):
    result = audit(engine="simulated", runs=20_000, method="paper")
    result.save_report(tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text()
    for part in ("No violation found", f"{result.mu_emp:.4f}", "simulated", "numpy", "Not tested", "format-version"):
        assert part in report
    assert report.count("<svg") == 3
    assert not re.search(r"<script|<link|\bsrc=|href=\"[^#]|@import", report)


def test_chart_data_does_not_grow_with_the_runs():
    small, large = (len(audit(engine="simulated", runs=n).charts["tradeoff"].to_json()) for n in (10_000, 200_000))
    assert large < 1.1 * small


def test_a_bound_above_the_implied_mu_is_shown_and_explained():
    results = [audit(engine="simulated", runs=200, seed=seed) for seed in range(40)]
    above = [result.mu_emp > result.mu_implied for result in results]
    assert any(above) and above == ["above the implied μ" in str(result) for result in results]
    assert not any(re.search(r"\bsafe\b|intact", str(result)) for result in results)
