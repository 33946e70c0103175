"""What holds across the pages of one visit."""

import json
import shlex

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from audit_core import audit
from audit_core.game.analysis import Analysis
from audit_core.game.play.chunks import Game
from audit_core.game.play.play import Play, finish
from audit_core.game.play.workers import Workers
from audit_core.questions.audit.audit import audit_play
from audit_core.questions.audit.result import Result
from audit_core.ui.files import downloads
from audit_core.ui.files.uploads import Upload
from audit_core.ui.jobs import work
from tests.helpers import long_case, simulated
from tests.ui.test_pages import button, figures, opened, settled


def choices(**options):
    return st.fixed_dictionaries({name: st.sampled_from(values.split()) for name, values in options.items()})


BUDGET = {"epsilon": "0.5 3", "delta": "0.01 1e-06", "seed": "0 5", "relation": "add-remove replace"}
JUDGING = {
    "threat": "hybrid white-box",
    "method": "paper tight",
    "attack": "random-forest xgboost",
    "estimator": "clopper-pearson bayes",
    "threshold": "mu advantage",
    "test": "fixed sequential",
}
PLANTED = {"fault": "little-noise true-row-count none", "pair": "paper ordinary", "hunt_runs": "200 400"}
LINKS = {
    "audit": choices(**BUDGET, **JUDGING, runs="200 300", graph="fixed adaptive", tables="paper", out_size="2 10"),
    "leak_hunt": choices(**BUDGET, **PLANTED),
    "trace": choices(**BUDGET, **PLANTED),
    "your_table": choices(**BUDGET, runs="200", bins="3 4", threat="hybrid black-box", order="1 2", row="3 9"),
    "what_epsilon_buys": choices(accuracy="55 70", releases="1 3", rows_per_person="1 4", bins="2 3", seed="0 5"),
    "review": choices(accuracy="55 70", hunted="mst aim", releases="1 3", seed="0 5", review_minutes="0.1"),
    "check": choices(epsilon="0.5 3", check_claim="approx pure gdp none", relation="add-remove replace", copied="0 25"),
    "recorded_runs": choices(**JUDGING, probe="none float", file_threat="score hybrid", seed="0 5"),
}
COMPARED = ("verdict", "mu_emp", "epsilon_emp", "spent", "epsilon", "delta", "accuracy", "points", "threshold")


@pytest.fixture
def made_up_files(tmp_path, monkeypatch):
    """Each file that a page opens on is written where its command looks for it, and each result is kept."""
    shown, of_result, make = [], downloads.of_result, Upload.__init__

    def written(self, name, identity, data):
        (tmp_path / name).write_bytes(data)
        make(self, name, identity, data)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Upload, "__init__", written)
    monkeypatch.setattr(
        downloads, "of_result", lambda result, **names: shown.append(result) or of_result(result, **names)
    )
    return shown


@pytest.mark.parametrize("page", ["audit", *map(long_case, list(LINKS)[1:])])
@settings(max_examples=4, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_the_command_shown_gives_the_result_shown(page, data, made_up_files, here):
    from audit_core.ui.files import check_files

    check_files.made_up.cache_clear()
    app = opened(page, **data.draw(LINKS[page]))
    if page == "review":
        settled(button(app, "Review dpmm on this table").click().run())
    shown = made_up_files[-1].to_dict()
    assert shown["command"] in [code.value for code in app.code]

    jobs = [] if page in ("check", "recorded_runs") else ["--jobs", 1]
    again = json.loads(here(*shlex.split(shown["command"])[1:], "--json", *jobs)[1])
    compared = ("settings", "epsilon", "delta") if page == "review" else COMPARED  # no seed fixes dpmm's noise
    assert {key: again.get(key) for key in compared} == {key: shown.get(key) for key in compared}


def test_a_stopped_games_command_repeats_its_runs():
    play = finish(Play(Game(simulated(), 3), 10_000).steps(Workers(1), cache=False))
    stopped = Result.of(audit_play(play, Analysis(), 1234))
    assert stopped.provisional and "--runs 1234 " in stopped.command
    assert audit(**stopped.settings, jobs=1).mu_emp == stopped.mu_emp


def test_the_epsilon_of_a_tolerable_risk_reaches_the_review_and_then_every_page():
    app = opened("review", accuracy="70", releases="3")
    (offer,) = (each for each in app.button if each.label.endswith("on every page"))
    planned = figures(settled(app.switch_page("pages/what_epsilon_buys.py").run()))["ε for 70%"]
    assert offer.label == f"Use ε = {planned} on every page"
    button(app, offer.label).click().run()
    assert figures(app.switch_page("pages/check.py").run())["Claimed ε"] == planned


def test_a_link_with_an_epsilon_reviews_that_epsilon():
    app = opened("review")
    app.query_params["epsilon"] = "1"
    assert any("At ε = 1," in caption.value for caption in app.run().caption)


def test_a_new_table_ends_the_work_on_the_old_one():
    app = opened("review", review_minutes="0.05")
    button(app, "Review dpmm on this table").click().run()
    job = work.board().find(app.session_state["ticket:review"].number)
    app.session_state["upload:table"] = Upload("new.csv", "new", b"job,age\na,1\nb,2\na,3\n")
    assert "ticket:review" not in app.run().session_state and job.ended.wait(120)


@pytest.mark.parametrize("mu", ["45", "1e-06"])
def test_the_app_reads_the_addresses_that_it_writes(mu):
    app = opened("accounting", given="mu", mu=mu)
    app.button_group(key="widget:given").set_value("rho").run()
    assert not opened("accounting", **app.session_state["link"]).warning


def test_a_damaged_second_result_leaves_the_first():
    app = opened("saved_results")
    saved = audit(engine="simulated", runs=100, epsilon=3, jobs=1).to_json().encode()
    app.session_state["upload:first"] = Upload("good.json", "1", saved)
    app.session_state["upload:second"] = Upload("bad.json", "2", saved[:50])
    assert figures(app.run())["Claimed ε"] == "3" and "not valid JSON" in app.error[0].value
