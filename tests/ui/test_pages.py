import pytest
from streamlit.testing.v1 import AppTest

from audit_core import audit
from audit_core.ui import menu
from audit_core.ui.jobs import work
from audit_core.ui.widgets.text import plain
from tests.helpers import ROOT, wait_until

PAGES = sorted(path.stem for path in (ROOT / "pages").glob("*.py") if path.stem != "review")  # a button starts that one
SMALL = {"runs": "1000", "repeats": "1", "audits": "25", "pair": "unseen", "fault": "true-row-count"}


def opened(page="audit", **link):
    app = AppTest.from_file(ROOT / "app.py", default_timeout=120)
    app.query_params.update(link)
    app.session_state["more settings"] = app.session_state["exact values"] = True
    if page != "audit":
        app.run().switch_page(f"pages/{page}.py")
    return settled(app.run())


def settled(app):
    for slot in ("page", "second", "dpmm", "table", "review"):
        if f"ticket:{slot}" in app.session_state:
            assert work.board().find(app.session_state[f"ticket:{slot}"].number).ended.wait(120)
            app.run()
    assert not app.exception
    return app


def figures(app):
    return {metric.label: metric.value for metric in app.metric}


def button(app, label):
    return next(each for each in app.button if each.label == label)


@pytest.mark.parametrize("page", PAGES)
def test_every_page_opens_on_a_result_with_a_notice_and_help(page):
    app = opened(page, **SMALL)
    assert len(app.title) == 1 and not app.warning
    assert [error.value[:13] for error in app.error] == (["**Violation.*"] if page in ("leak_hunt", "trace") else [])
    assert app.get("dataframe" if page == "libraries" else "vega_lite_chart")
    assert any("notice" in text.value.lower() for text in app.markdown)
    controls = [
        *app.select_slider,
        *app.selectbox,
        *app.button,
        *app.button_group,
        *app.text_input,
        *app.radio,
        *app.get("download_button"),
    ]
    assert controls and all(control.help for control in controls)


def test_the_menu_reaches_every_page_file():
    assert sorted(menu.ADDRESSES) == sorted(path.stem for path in (ROOT / "pages").glob("*.py"))


def test_the_audit_page_shows_the_librarys_figures_and_follows_the_controls():
    app = opened()
    assert figures(app) == {
        "μ_emp": f"{audit(engine='simulated').mu_emp:.3f}",
        "Paper's μ_emp": f"{audit(engine='simulated', method='paper').mu_emp:.3f}",
        "Implied μ": "0.455",
        "Direct μ": "0.533",
        "ε_emp": f"{audit(engine='simulated').epsilon_emp:.3f}",
        "Claimed ε": "1",
    }
    app.select_slider(key="widget:epsilon").set_value(2.0).run()
    assert figures(app)["μ_emp"] == f"{audit(engine='simulated', epsilon=2).mu_emp:.3f}"
    app.switch_page("pages/accounting.py").run()
    assert figures(app)["ε, through ρ"] == "2"
    assert app.session_state["link"] == {"epsilon": "2.0"}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("epsilon", "0", "from 0.001 to 100"),
        ("epsilon", "nan", "from 0.001 to 100"),
        ("delta", "1", "between 0 and 1"),
        ("runs", "2", "from 20 to 1,000,000"),
        ("runs", "1e12", "from 20 to 1,000,000"),
        ("threat", "![x](y)", "must be one of"),
        ("pins", "epsilon:-1", "from 0.001 to 100"),
        ("epsilonn", "1", "no such setting"),
    ],
)
def test_an_invalid_link_is_reported(name, text, message):
    app = opened(**{name: text})
    assert message in app.warning[0].value.replace("\\", "") and "![" not in app.warning[0].value
    assert figures(app)["Implied μ"] == "0.455"


def test_typed_values_are_checked_and_used():
    app = opened()
    app.text_input(key="typed:epsilon").set_value("-1").run()
    assert "left as it was" in app.warning[0].value
    app.text_input(key="typed:epsilon").set_value("0.7").run()
    assert not app.warning and app.select_slider(key="widget:epsilon").value == 0.7
    app.text_input(key="typed:runs").set_value("2,000").run()
    assert not app.warning and app.select_slider(key="widget:runs").value == 2000


def test_the_limit_on_runs_is_a_setting(monkeypatch):
    monkeypatch.setenv("TIGHT_AUDIT_MAX_RUNS", "500")
    app = opened(runs="1000")
    assert "500" in app.warning[0].value and app.select_slider(key="widget:runs").options == ["100", "300", "500"]


@pytest.mark.parametrize(
    "link",
    [
        {"epsilon": "100", "delta": "1e-12", "runs": "20"},
        {"epsilon": "0.001", "delta": "0.999", "runs": "100", "threat": "black-box", "axes": "log"},
        {"estimator": "chi-squared", "method": "paper", "runs": "100"},
        {
            "method": "paper",
            "attack": "random-forest",
            "threshold": "mu",
            "estimator": "clopper-pearson",
            "runs": "100",
        },
    ],
)
def test_extremes_and_alternatives(link):
    assert len(figures(opened(**link))) == (5 if link.get("method") == "paper" else 6)


def test_a_dpmm_game_outlives_the_controls_and_is_not_replayed():
    app = opened(runs="600", seed="9")
    button(app, "Play on dpmm").click().run()
    ticket = app.session_state["ticket:dpmm"]
    app.select_slider(key="widget:epsilon").set_value(2.0).run()
    assert "Simulated engine" in str([text.value for text in app.markdown])
    wait_until(lambda: ticket.job.finished)
    button(app.run(), "Back to your dpmm game").click().run()
    hybrid = figures(app)
    app.button_group(key="widget:threat").set_value("black-box").run()
    assert "dpmm engine" in str([text.value for text in app.markdown])
    assert app.session_state["ticket:dpmm"].number == ticket.number and figures(app) != hybrid


def test_guesses_are_scored_and_pins_overlay():
    app = opened("how_it_works", runs="1000")
    for _ in range(3):
        if not button(app, "Next release").disabled:
            button(app, "Next release").click().run()
        release = app.get("vega_lite_chart")[0].proto.SerializeToString()
        button(app, "The target is in").click().run()
        assert (
            button(app, "The target is in").disabled
            and app.get("vega_lite_chart")[0].proto.SerializeToString() == release
        )
    assert " of 3**" in app.info[0].value
    app = opened("what_if", runs="1000")
    button(app, "Pin this result").click().run()
    app.select_slider(key="widget:epsilon").set_value(2.0).run()
    assert app.table[0].value["Settings"].tolist() == [plain("ε 2.0"), plain("ε 1.0")]
    assert opened("what_if", **app.session_state["link"]).table[0].value.equals(app.table[0].value)


def test_a_page_is_steered_only_by_the_controls_that_it_shows():
    app = opened("recorded_runs", epsilon="0.1", file_epsilon="file")
    assert (figures(app)["Claimed ε"], app.error.len) == ("1", 0)
    app.text_input(key="typed:file_epsilon").set_value("0.1").run()
    assert "The file states epsilon" in app.warning[0].value and "Violation" in app.error[0].value
    app = opened("recorded_runs", method="paper", estimator="clopper-pearson")
    assert "Clopper" in str([text.value for text in app.markdown])
    assert not opened("how_it_works", graph="adaptive", runs="1000").error


def test_no_control_offers_a_stop_that_can_only_fail():
    assert opened(columns="2", runs="100").button_group(key="widget:order").options == ["1", "2"]
    assert opened("what_if", runs="100", repeats="1").select_slider(key="widget:runs").options[-1] == "100,000"
    app = opened(columns="2", order="3")
    assert "needs 3 columns" in app.error[0].value
    assert figures(app.button_group(key="widget:order").set_value("2").run())


def test_accounting_keeps_the_guarantee_when_its_notation_changes():
    app = opened("accounting", epsilon="3", delta="0.1", accuracy="55")
    before = figures(app)
    assert before["Any (ε, δ) mechanism"] == "0"
    for notation in ("rho", "mu", "budget"):
        assert figures(app.button_group(key="widget:given").set_value(notation).run()) == before
    assert app.session_state["link"]["epsilon"] == "3.0"


def test_the_whole_algorithm_shows_its_budget():
    app = opened(graph="adaptive", generator="aim", rounds="1", tables="paper")
    assert "Violation" in app.error[0].value and "over its budget" in str([text.value for text in app.markdown])


def texts(app):
    return " ".join(text.value for text in app.markdown).replace("\\", "")


def test_a_linked_setting_that_does_not_apply_is_named():
    app = opened(runs="100", rounds="2", method="paper", test="sequential", threat="black-box")
    assert "kept for others: test=sequential, rounds=2." in texts(app)
    assert "Not used" not in texts(opened(runs="100", axes="log", threat="black-box"))


def test_a_long_game_hides_no_other_pin():
    app = opened("what_if", runs="100", repeats="1", pins="runs:1000000,order:3;runs:100,epsilon:2")
    assert app.table[0].value["Curve"].tolist() == ["Now", "Pin 2"] and "Pin 1" in app.warning[0].value


def test_a_refused_game_cannot_be_started():
    app = opened(runs="1000000", columns="8", order="3", generator="aim")
    assert "runs must be at most" in app.error[0].value and not app.button


def test_fresh_runs_have_their_own_command_and_a_linked_game_has_a_way_back():
    app = opened(runs="100", seed="3")
    settled(button(app, "Play on dpmm").click().run())
    first, link = app.code[0].value, dict(app.session_state["link"])
    settled(button(app, "Play fresh runs").click().run())
    assert app.code[0].value == first.replace("--seed 3", "--seed 4") != first
    app = opened(**link)
    before = figures(app)
    app.select_slider(key="widget:epsilon").set_value(2.0).run()
    assert figures(button(app, "Back to your dpmm game").click().run()) == before


@pytest.mark.long
def test_a_stopped_dpmm_game_stays_as_it_was_shown():
    app = opened(runs="100000", seed="5")
    button(app, "Play on dpmm").click().run()
    ticket = app.session_state["ticket:dpmm"]
    wait_until(lambda: ticket.job.latest.done > 100)
    button(app.run(), "Stop").click().run()
    wait_until(lambda: not ticket.live)
    shown = figures(app.run())
    assert figures(settled(app)) == shown == figures(opened(**app.session_state["link"]))


@pytest.mark.long
def test_a_sequential_verdict_stops_dpmm():
    whole = {"graph": "adaptive", "generator": "aim", "rounds": "1", "tables": "paper"}
    app = opened(**whole, epsilon="3", test="sequential", runs="100000")
    button(app, "Play on dpmm").click().run()
    ticket = app.session_state["ticket:dpmm"]
    wait_until(lambda: app.run() and ticket.job.ended.is_set())
    assert "Violation" in app.run().error[0].value and not ticket.job.finished


@pytest.mark.long
def test_a_reload_finds_its_dpmm_hunt():
    link = {"subject": "dpmm", "pair": "unseen", "hunt_runs": "200"}
    app = opened("leak_hunt", **link)
    button(app, "Hunt in dpmm").click().run()
    ticket = app.session_state["ticket:hunt"]
    assert opened("leak_hunt", **link).session_state["ticket:hunt"].number == ticket.number
    assert ticket.job.ended.wait(120)


def test_a_missed_fault_is_said_to_be_missed():
    app = opened("leak_hunt", hunt_runs="200", pair="position")
    assert "planted fault was missed" in app.warning[0].value


def test_messages_name_controls_and_not_flags():
    assert (
        plain("point or comma (--decimal). Try (--option n=1).").replace("\\", "")
        == "point or comma (the control Decimal mark). Try."
    )


@pytest.mark.parametrize(
    ("control", "named"),
    [("review_minutes", " (the control Minutes)"), ("minutes", " (the control Minutes on dpmm)"), ("seed", "")],
)
def test_a_message_names_only_the_control_that_its_page_has(control, named):
    def page(control):
        from audit_core.ui.widgets import controls, text

        controls.control(control)
        text.bullets(["Give it more (--minutes)."])

    app = AppTest.from_function(page, args=(control,), default_timeout=60).run()
    assert app.markdown[-1].value.replace("\\", "") == f"- Give it more{named}."
