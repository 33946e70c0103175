"""The app as a visitor meets it.

TIGHT_AUDIT_COMMAND points these tests at an installed copy, and FIREFOX at a Firefox to use in place of Chromium.
"""

import json
import os
import re
import signal

import psutil
import pytest
from dpmm.models.base.mechanisms.mechanism import cdp_rho
from playwright.sync_api import expect

from audit_core import audit
from audit_core.ui.menu import PAGES
from benchmarks import browser as tools
from tests.helpers import COMMAND, ROOT, long_case, wait_until

FIREFOX = os.environ.get("FIREFOX")
PROJECTOR, PHONE = {"width": 1280, "height": 720}, {"width": 390, "height": 720}
SMALL = "runs=1000&repeats=1&audits=25&pair=unseen&fault=true-row-count"
DRAWN = "[data-testid=stVegaLiteChart] .mark-group path, [data-testid=stVegaLiteChart] canvas"
CLIPPED_TEXT = (ROOT / "tests" / "browser" / "clipped_text.js").read_text(encoding="utf-8")
FAINT_TEXT = (ROOT / "tests" / "browser" / "faint_text.js").read_text(encoding="utf-8")
AT_REST = (ROOT / "tests" / "browser" / "at_rest.js").read_text(encoding="utf-8")
# On a busy machine the server's messages arrive one by one. `window.gap` sets the time between them.
SPACED_MESSAGES = """
const listen = WebSocket.prototype.addEventListener;
let queue = Promise.resolve();
WebSocket.prototype.addEventListener = function (kind, handle) {
  const later = (event) => {
    queue = queue.then(() => window.gap && new Promise((go) => setTimeout(go, window.gap))).then(() => handle(event));
  };
  listen.call(this, kind, kind === "message" ? later : handle);
};"""

pytestmark = [
    pytest.mark.skipif(
        not (FIREFOX or tools.find_chromium()), reason="Chromium is not on PATH, and CHROMIUM is not set"
    ),
    pytest.mark.xdist_group("browser"),
]
expect.set_options(timeout=90_000)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("elsewhere")
    command = [os.environ["TIGHT_AUDIT_COMMAND"]] if "TIGHT_AUDIT_COMMAND" in os.environ else COMMAND
    with tools.server(command, folder) as started:
        yield started
    assert "Traceback" not in (folder / "server.log").read_text()


@pytest.fixture(scope="module")
def browser():
    with tools.firefox(FIREFOX) if FIREFOX else tools.chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def profile(browser):
    """Shared for its cache of Streamlit's scripts. Each of its tabs is still a new visitor to the server."""
    return browser.new_context(viewport=PROJECTOR)


@pytest.fixture
def visit(server, browser, profile):
    """Opens a link as a new visitor, on `another_device` with a profile of its own. No other host may be asked."""
    address, asked, pages = server[0], [], []

    def open_link(link, *, another_device=False):
        page = (browser.new_context(viewport=PROJECTOR) if another_device else profile).new_page()
        pages.append(page)
        page.set_default_timeout(90_000)
        page.on("request", lambda request: asked.append(request.url))
        page.on("websocket", lambda socket: asked.append(socket.url.replace("ws:", "http:", 1)))
        page.add_init_script(SPACED_MESSAGES)
        page.goto(f"{address}/{link}")
        return page

    yield open_link
    raised = [text for page in pages for text in page.get_by_test_id("stException").all_inner_texts()]
    for page in pages:
        page.close() if page.context is profile else page.context.close()
    assert not raised
    assert asked and not [url for url in asked if not url.startswith((f"{address}/", "data:", "blob:"))]


def metric(page, label):
    return page.get_by_test_id("stMetric").filter(has_text=label).get_by_test_id("stMetricValue")


def button(page, name):
    return page.get_by_test_id("stMainBlockContainer").get_by_role("button", name=name)


def settle(page):
    """Wait until the page has run, and its work has ended."""
    expect(page.get_by_test_id("stProgress")).to_have_count(0)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def assert_readable(page):
    """On a projector and on a phone, once every chart has taken the width that it was given."""
    settle(page)
    page.mouse.move(0, 0)  # or the sidebar slides a slider past the pointer, and its end values fade in and out
    for screen in (PROJECTOR, PHONE):
        page.set_viewport_size(screen)
        page.wait_for_function(AT_REST)
        assert page.evaluate(CLIPPED_TEXT) == []
    assert page.evaluate(FAINT_TEXT, 4.5) == []


def assert_charts_name_their_source(page):
    for chart in page.get_by_test_id("stVegaLiteChart").all():
        expect(chart.locator(".role-title-text")).to_contain_text(re.compile("ε = |Engine: |audits of"))


def go_to(page, question):
    page.get_by_test_id("stTopNavLink").filter(has_text=question, visible=True).first.click()


def open_tab(page, title):
    page.get_by_test_id("stPageLink-NavLink").filter(has_text=title).click()


def downloaded(page, label, folder):
    with page.expect_download() as download:
        button(page, label).click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def type_in(field, text):
    """Key by key, as a visitor does. In Firefox, Streamlit does not notice Playwright's `fill`."""
    field.press("ControlOrMeta+a")
    field.press_sequentially(text)
    field.press("Enter")


def nudge(page, label, key="ArrowRight"):
    page.get_by_role("group", name=label, exact=True).get_by_role("slider").press(key)


def test_a_link_works_on_a_cold_server_which_listens_on_loopback_only(visit, server):
    page = visit("accounting?epsilon=2&delta=7")
    expect(metric(page, "ε, through ρ")).to_have_text("2")
    expect(page.get_by_text("strictly between 0 and 1")).to_be_visible()
    expect(page.get_by_role("link", name="How it works")).to_be_visible()
    expect(page.get_by_role("link", name="Which ε?")).to_have_attribute("aria-current", "page")
    expect(metric(page, "MST or AIM, whole")).to_have_text("0.855")
    expect(metric(page, "MST or AIM, whole")).to_be_in_viewport()
    listening = [each for each in psutil.Process(server[1]).net_connections() if each.status == "LISTEN"]
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}


def first_result(page, address):
    if address == "review":  # a button starts that one
        return button(page, "Review dpmm")
    return (page.get_by_test_id("stDataFrame") if address == "libraries" else page.locator(DRAWN)).first


@pytest.mark.parametrize(
    "tabs",
    [tabs if "audit" in tabs else long_case(tabs) for tabs in PAGES.values()],
    ids=lambda tabs: next(iter(tabs)),
)
def test_every_tab_has_its_address_and_is_readable(visit, tabs):
    first = next(iter(tabs))
    page = visit(f"{'' if first == 'audit' else first}?{SMALL}")
    for address, title in tabs.items():
        if address != first:
            heading = page.get_by_role("heading", level=1).inner_text()
            open_tab(page, title)
            expect(page).to_have_url(re.compile(rf"/{address}\?(.*&)?runs=1000\b"))
            expect(page.get_by_role("heading", level=1, name=heading, exact=True)).to_have_count(0)
            settle(page)
        expect(first_result(page, address)).to_be_attached()
        assert_readable(page)
        assert_charts_name_their_source(page)


@pytest.mark.long
@pytest.mark.parametrize(
    "link",
    [
        "?graph=adaptive&generator=aim&runs=300&tables=paper&test=sequential",
        "what_if?runs=300&repeats=1&pins=epsilon:2,runs:1000;threat:black-box,out_size:100,runs:300",
        "leak_hunt?fault=little-noise&hunt_runs=1000",
    ],
)
def test_crowded_charts_are_readable(visit, link):
    page = visit(link)
    expect(page.locator(DRAWN).first).to_be_attached()
    assert_readable(page)


@pytest.mark.parametrize(
    "link",
    [
        "recorded_runs?probe=float",
        *map(long_case, ["", "?graph=adaptive&generator=aim&rounds=1", "accounting", "saved_results", "check"]),
        *map(long_case, ["leak_hunt", "trace", "your_table", "what_epsilon_buys", "what_if", "ablation"]),
    ],
)
def test_the_main_charts_x_axis_lies_above_the_fold(visit, link):
    page = visit(link)
    expect(page.locator(DRAWN).first).to_be_attached()
    settle(page)
    page.wait_for_function(AT_REST)
    axes = page.locator("[aria-label^='X-axis']").all()
    assert min(box["y"] + box["height"] for each in axes if (box := each.bounding_box())) < 720


@pytest.mark.long
def test_the_whole_algorithm_explains_its_figures_in_the_dark_theme_which_a_link_keeps(visit, server):
    page = visit("accounting?delta=0.1&accuracy=52", another_device=True)
    expect(metric(page, "MST or AIM, fixed graph")).to_have_text("none")
    page.get_by_test_id("stMainMenuButton").click()
    page.get_by_role("menuitemradio", name="Dark").click()
    page.wait_for_function("localStorage.getItem('stActiveTheme-/-v2')?.includes('Dark')")
    page.goto(f"{server[0]}/?graph=adaptive&tables=paper&threat=black-box&runs=300&rounds=2")
    expect(page.get_by_test_id("stApp")).to_have_css("color-scheme", "dark")
    expect(page.get_by_text("kept for others: rounds=2")).to_be_visible()
    expect(page.get_by_test_id("stAlert")).to_contain_text("A fault may show there only in part")
    expect(page.get_by_text("μ_emp is to one who sees only rows")).to_be_attached()
    expect(page.get_by_text("that one's share stays unspent")).to_be_attached()
    page.get_by_role("radio", name="AIM").click()
    expect(page.get_by_test_id("stAlert")).to_contain_text("135% of ρ")
    expect(page.get_by_test_id("stAlert")).not_to_contain_text("fit the promise")
    assert_readable(page)


@pytest.mark.long
def test_a_guess_is_answered_in_view_and_a_bound_above_the_limit_is_explained_once(visit):
    page = visit("how_it_works?epsilon=10")
    expect(page.get_by_text("which luck alone gives")).to_have_count(1)
    button(page, "The target is in").click()
    expect(page.get_by_text("the best strategy has")).to_be_in_viewport(ratio=1)


def test_a_control_redraws_the_charts_and_survives_a_page_change(visit):
    page = visit("")
    expect(page.get_by_test_id("stVegaLiteChart").filter(has=page.locator("path, canvas"))).to_have_count(2)
    before = page.get_by_test_id("stVegaLiteChart").first.screenshot()
    nudge(page, "ε")
    expect(metric(page, "Implied μ")).to_have_text(f"{(2 * cdp_rho(2, 0.01)) ** 0.5:.3f}")
    expect(page.get_by_text("What was not tested")).to_be_attached()
    expect(page.get_by_text("False-positive rate (FPR)", exact=True)).to_be_in_viewport(ratio=1)
    go_to(page, "Audit")  # the open page, which keeps the settings
    page.get_by_role("radio", name="Log").click()
    expect(page).to_have_url(re.compile(r"epsilon=2\.0&axes=log"))
    expect(page.get_by_text("True-positive rate")).to_be_attached()
    assert page.get_by_test_id("stVegaLiteChart").first.screenshot() != before
    go_to(page, "Which ε?")
    open_tab(page, "Accounting")
    expect(metric(page, "ε, through ρ")).to_have_text("2")
    expect(page).to_have_url(re.compile(r"accounting\?epsilon=2\.0"))
    go_to(page, "Audit")
    expect(metric(page, "Claimed ε")).to_have_text("2")
    go_to(page, "Which ε?")  # which opens at the tab that was left
    expect(metric(page, "ε, through ρ")).to_have_text("2")


@pytest.mark.long
def test_downloads(visit, tmp_path):
    page = visit("?runs=1000&axes=log")
    for label in ("Result (JSON)", "Runs (CSV)", "Report (HTML)", "Chart (PNG)"):
        downloaded(page, label, tmp_path)
    picture = downloaded(page, "Chart (SVG)", tmp_path).read_text(encoding="utf-8")
    assert "True-positive rate" in picture and "Engine: simulated · ε = 1, δ = 0.01 · 1,000 runs" in picture
    record = json.loads((tmp_path / "tight-audit-result.json").read_text())
    expect(metric(page, "μ_emp").first).to_have_text(f"{record['mu_emp']:.3f}")
    assert len((tmp_path / "tight-audit-runs.csv").read_text().splitlines()) == 1001
    assert (tmp_path / "tight-audit-chart.png").read_bytes().startswith(b"\x89PNG")
    other = visit("saved_results")
    other.locator("input[type=file]").first.set_input_files(tmp_path / "tight-audit-result.json")
    expect(metric(other, "μ_emp").first).to_have_text(f"{record['mu_emp']:.3f}")
    expect(other.get_by_text("Rate on validation runs")).to_be_attached()
    page.set_content((tmp_path / "tight-audit-report.html").read_text())
    expect(page.locator("figure svg")).to_have_count(3)


def test_stop_ends_a_reloaded_dpmm_game_whose_result_then_stays(visit, tmp_path):
    page = visit("?runs=100000&seed=7")
    button(page, "Play on dpmm").click()
    expect(page.get_by_text(re.compile(r"Playing on dpmm: ([1-9]\d\d|[1-9]\d*,)"))).to_be_visible()
    page.reload()
    button(page, "Stop").click()
    expect(button(page, "Resume on dpmm")).to_be_enabled()
    record = json.loads(downloaded(page, "Result (JSON)", tmp_path).read_text(encoding="utf-8"))
    shown = page.get_by_test_id("stAlert").filter(has_text=f"from {record['runs']:,} of 100,000 runs")
    page.get_by_role("radio", name="Log").click()
    expect(page.get_by_text("True-positive rate")).to_be_attached()
    expect(shown).to_be_visible()
    page.reload()
    expect(shown).to_be_visible()


@pytest.mark.long
def test_a_sequential_verdict_ends_a_dpmm_game(visit):
    page = visit("?graph=adaptive&generator=aim&rounds=1&tables=paper&epsilon=3&test=sequential&runs=100000")
    button(page, "Play on dpmm").click()
    expect(button(page, "Play fresh runs")).to_be_enabled()
    expect(page.get_by_text("as soon as it was sure")).to_be_visible()
    nudge(page, "ε")
    button(page, "Back to your dpmm game").click()
    expect(button(page, "Play fresh runs")).to_be_enabled()


@pytest.mark.long
@pytest.mark.parametrize(
    ("link", "question", "start"),
    [
        ("review?review_minutes=30", "May we publish?", "Review dpmm on this table"),
        ("trace?subject=dpmm&hunted=aim&interface=pipeline", "Test a generator", "Trace dpmm"),
        ("leak_hunt?subject=dpmm", "Test a generator", "Hunt in dpmm"),
    ],
)
def test_a_search_outlasts_a_reload_and_another_page_and_ends_at_stop(visit, link, question, start):
    page = visit(link)
    button(page, start).click()
    expect(button(page, "Stop")).to_be_visible()
    page.reload()
    expect(button(page, "Stop")).to_be_visible()
    go_to(page, "How it works")
    expect(button(page, "The target is in")).to_be_visible()
    go_to(page, question)
    button(page, "Stop").click()
    expect(button(page, "Report (HTML)")).to_be_attached()
    verdict = page.get_by_test_id("stAlert").inner_text()
    page.reload()
    expect(button(page, "Report (HTML)")).to_be_attached()
    expect(page.get_by_test_id("stAlert")).to_have_text(verdict)
    expect(button(page, start)).to_have_text(start)  # and not "afresh", as after one that ran to its end


@pytest.mark.long
def test_two_visitors_share_a_dpmm_game_and_one_stop_ends_only_one_view(visit):
    first, second = (visit("?runs=100000") for _ in range(2))
    for page in (first, second):
        page.get_by_role("button", name="Play on dpmm").click()
        expect(page.get_by_text(re.compile(r"Playing on dpmm: [1-9].* left"))).to_be_visible()
    expect(first.locator(DRAWN).first).to_be_attached()
    first.get_by_test_id("stMainBlockContainer").get_by_role("button", name="Stop").click()
    expect(first.get_by_text("Inconclusive.")).to_be_visible()
    progress = second.get_by_test_id("stProgress")
    for _ in range(2):
        expect(progress).not_to_have_text(progress.inner_text())
    second.get_by_test_id("stMainBlockContainer").get_by_role("button", name="Stop").click()
    expect(second.get_by_role("button", name="Resume on dpmm")).to_be_enabled()
    expect(second).to_have_url(re.compile("engine=dpmm&take="))
    second.reload()
    expect(second.get_by_text("dpmm engine:")).to_be_visible()
    expect(second.get_by_text(re.compile(r"from [1-9][\d,]* of 100,000 runs")).first).to_be_visible()


def test_uploads_stay_text_and_stay_private(visit):
    name = "![x](/picture.png) :smile: **b** <b>c</b>"
    table = f"{name},size\n" + "a,1\n" * 20 + "b,1\n" + "a,2\n" * 3
    page = visit("your_table?runs=1000")
    page.locator("input[type=file]").first.set_input_files(
        {"name": "t.csv", "mimeType": "text/csv", "buffer": table.encode()}
    )
    expect(page.get_by_text("--data t.csv")).to_be_attached()
    page.evaluate("window.gap = 60")
    go_to(page, "May we publish?")
    expect(button(page, "Review dpmm")).to_be_visible()
    page.evaluate("window.gap = 0")
    page.go_back()
    expect(page.get_by_text("--data t.csv")).to_be_attached()
    other = visit("your_table?runs=1000", another_device=True)
    expect(other.get_by_text("--data made-up-table.csv")).to_be_attached()
    page.get_by_role("button", name="Remove", exact=True).click()
    expect(page.get_by_text("--data made-up-table.csv")).to_be_attached()

    open_tab(page, "Judge recorded runs")
    expect(page.get_by_text("The file states")).to_be_visible()
    settle(page)
    page.locator("input[type=file]").first.set_input_files(
        {"name": "t.csv", "mimeType": "text/csv", "buffer": table.encode()}
    )
    error = page.get_by_test_id("stAlert").filter(has_text="needs a member column")
    assert name in error.inner_text().replace("\u2060", "")
    assert error.locator("img, a, strong, b").count() == 0


def upload(page, text):
    page.locator("input[type=file]").first.set_input_files(
        {"name": "t.csv", "mimeType": "text/csv", "buffer": text.encode()}
    )


@pytest.mark.long
def test_a_tables_columns_and_row_outlast_other_pages_and_controls(visit):
    page = visit("your_table?runs=1000")
    upload(page, "x,y,z\n" + "".join(f"{row},{row % 3},{'ab'[row % 2]}\n" for row in range(30)))
    expect(page.get_by_text("--data t.csv")).to_be_attached()
    type_in(page.get_by_role("spinbutton", name="Target row"), "17")
    expect(page.get_by_text("--target-row 17")).to_be_attached()
    page.get_by_role("button", name="Remove z").click()
    expect(page.get_by_text('--columns "x,y" --bins 4 --target-row 17')).to_be_attached()
    nudge(page, "Bins")
    expect(page.get_by_text("--bins 5 --target-row 17")).to_be_attached()
    go_to(page, "May we publish?")
    expect(button(page, "Review dpmm")).to_be_visible()
    expect(page.get_by_text("Using t.csv")).to_be_visible()
    page.go_back()
    expect(page.get_by_text('--columns "x,y" --bins 5 --target-row 17')).to_be_attached()
    expect(page.get_by_test_id("stAlert").filter(has_text="Row 17.")).to_be_visible()
    page.get_by_role("button", name="Play on dpmm").click()
    expect(page.get_by_text("dpmm engine:")).to_be_visible()
    upload(page, "p,q\n" + "".join(f"{row % 2},{row % 3}\n" for row in range(30)))
    expect(page.get_by_text('--columns "p,q"')).to_be_attached()
    page.reload()
    expect(page.get_by_text("Upload it again")).to_be_visible()


@pytest.mark.long
def test_saved_runs_reopen_with_their_own_test(visit, tmp_path):
    leaky = {"engine": "simulated", "options": {"fault": "unsplit-budget"}, "epsilon": 3}
    audit(**leaky, sequential=True, seed=5).save_runs(tmp_path / "runs.csv")
    page = visit("recorded_runs?method=paper")
    upload(page, (tmp_path / "runs.csv").read_text())
    expect(page.get_by_text("The test stopped after").first).to_be_visible()
    page.get_by_role("radio", name="Choose").click()
    expect(page.get_by_text("ended before its last run").first).to_be_visible()


@pytest.mark.long
def test_runs_without_a_budget_get_a_question_and_no_verdict(visit):
    page = visit("recorded_runs")
    upload(page, "member,score\n" + "0,1\n1,2\n0,2\n1,1\n" * 50)
    expect(page.get_by_text("Type the ε and δ")).to_be_visible()
    expect(page.get_by_test_id("stMetric")).to_have_count(0)
    for name, value in (("ε", "2"), ("δ", "0")):
        type_in(page.get_by_role("textbox", name=name), value)
        expect(page).to_have_url(re.compile(f"={value}.0"))
    expect(metric(page, "Claimed ε")).to_have_text("2")


@pytest.mark.long
def test_stopping_the_server_during_a_game_prints_no_traceback(browser, tmp_path):
    with tools.server(COMMAND, tmp_path) as (address, pid):
        page = browser.new_page()
        page.goto(f"{address}/?runs=100000")
        page.get_by_role("button", name="Play on dpmm").click(timeout=90_000)
        expect(page.get_by_text(re.compile(r"Playing on dpmm: [1-9]"))).to_be_visible()
        family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
        family[0].send_signal(signal.SIGINT)
        wait_until(lambda: not any(each.is_running() and each.status() != "zombie" for each in family))
        page.close()
    assert "Traceback" not in (tmp_path / "server.log").read_text()
