"""The app as a visitor meets it. TIGHT_AUDIT_COMMAND points these tests at an installed copy."""

import json
import os
import re
import signal

import psutil
import pytest
from dpmm.models.base.mechanisms.mechanism import cdp_rho
from playwright.sync_api import expect

from benchmarks import browser as tools
from tests.helpers import COMMAND, ROOT, wait_until

PAGES = sorted(path.stem for path in (ROOT / "pages").glob("*.py") if path.stem != "review")  # a button starts that one
SMALL = "runs=1000&repeats=1&audits=25&pair=unseen&fault=true-row-count"
ALWAYS_MEASURED = ("audit", "accounting", "how_it_works", "what_if", "leak_hunt", "calibration")  # for clipped text
DRAWN = "[data-testid=stVegaLiteChart] .mark-group path, [data-testid=stVegaLiteChart] canvas"
CLIPPED_TEXT = (ROOT / "tests" / "browser" / "clipped_text.js").read_text(encoding="utf-8")
CHARTS_ARE_SIZED = """() => [...document.querySelectorAll("[data-testid=stVegaLiteChart]")].every((chart) => {
  const [room, drawn] = [chart.closest("[data-testid=stElementContainer]"), chart.querySelector("svg.marks")];
  return !room.clientWidth || Math.abs(drawn?.getAttribute("width") - room.clientWidth) < 3;
})"""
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
    pytest.mark.skipif(not tools.find_chromium(), reason="Chromium is not on PATH, and CHROMIUM is not set"),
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
def chromium():
    with tools.chromium() as browser:
        yield browser


@pytest.fixture
def visit(server, chromium):
    """Opens a link as a new visitor. Any request for another host is blocked, and fails the test."""
    address, outside, pages = server[0], [], []

    def open_link(link):
        page = chromium.new_context(viewport={"width": 1280, "height": 720}).new_page()
        pages.append(page)
        page.set_default_timeout(90_000)
        page.route(
            re.compile(rf"^(?!{re.escape(address)}/)"), lambda route: (outside.append(route.request.url), route.abort())
        )
        page.on("websocket", lambda socket: socket.url.startswith("ws://127.0.0.1:") or outside.append(socket.url))
        page.add_init_script(SPACED_MESSAGES)
        page.goto(f"{address}/{link}")
        return page

    yield open_link
    for page in pages:
        assert not page.get_by_test_id("stException").all_inner_texts()
        page.context.close()
    assert not outside


def metric(page, label):
    return page.get_by_test_id("stMetric").filter(has_text=label).get_by_test_id("stMetricValue")


def assert_nothing_is_clipped(page):
    """Once the page has run, and every chart has taken the width that it was given."""
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    page.wait_for_function(CHARTS_ARE_SIZED)
    assert page.evaluate(CLIPPED_TEXT) == []


def go_to(page, menu, title):
    page.get_by_test_id("stTopNavSection").filter(has_text=menu, visible=True).first.click()
    page.get_by_role("menuitem", name=title).click()


def nudge(page, label, key="ArrowRight"):
    page.get_by_role("group", name=label, exact=True).get_by_role("slider").press(key)


def test_a_link_works_on_a_cold_server_which_listens_on_loopback_only(visit, server):
    page = visit("accounting?epsilon=2&delta=7")
    expect(metric(page, "ε, through ρ")).to_have_text("2")
    expect(page.get_by_text("strictly between 0 and 1")).to_be_visible()
    expect(page.get_by_role("link", name="How it works")).to_be_visible()
    listening = [each for each in psutil.Process(server[1]).net_connections() if each.status == "LISTEN"]
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}


@pytest.mark.parametrize("name", PAGES)
def test_every_page_is_drawn(visit, name):
    page = visit(f"{'' if name == 'audit' else name}?{SMALL}")
    expect(
        page.get_by_test_id("stDataFrame").first if name == "libraries" else page.locator(DRAWN).first
    ).to_be_attached()
    expect(page.get_by_test_id("stProgress")).to_have_count(0)
    for width in (1280, 390) if name in ALWAYS_MEASURED else ():
        page.set_viewport_size({"width": width, "height": 720})
        assert_nothing_is_clipped(page)


@pytest.mark.long
@pytest.mark.parametrize(
    "link",
    [
        "?graph=adaptive&generator=aim&runs=300&tables=paper&test=sequential",
        "what_if?runs=300&repeats=1&pins=epsilon:2,runs:1000;threat:black-box,out_size:100,runs:300",
        "leak_hunt?fault=little-noise&hunt_runs=1000",
        *(f"{name}?{SMALL}" for name in PAGES if name not in (*ALWAYS_MEASURED, "libraries")),
    ],
)
def test_no_text_of_a_chart_is_clipped(visit, link):
    page = visit(link)
    expect(page.locator(DRAWN).first).to_be_attached()
    expect(page.get_by_test_id("stProgress")).to_have_count(0)
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 720})
        assert_nothing_is_clipped(page)


def test_a_control_redraws_the_charts_and_survives_a_page_change(visit):
    page = visit("")
    expect(page.get_by_test_id("stVegaLiteChart").filter(has=page.locator("path, canvas"))).to_have_count(2)
    before = page.get_by_test_id("stVegaLiteChart").first.screenshot()
    nudge(page, "ε")
    expect(metric(page, "Implied μ")).to_have_text(f"{(2 * cdp_rho(2, 0.01)) ** 0.5:.3f}")
    expect(page.get_by_text("What was not tested")).to_be_attached()
    page.get_by_role("radio", name="Log").click()
    expect(page).to_have_url(re.compile(r"epsilon=2\.0&axes=log"))
    expect(page.get_by_text("True-positive rate")).to_be_attached()
    assert page.get_by_test_id("stVegaLiteChart").first.screenshot() != before
    go_to(page, "Which ε?", "Accounting")
    expect(metric(page, "ε, through ρ")).to_have_text("2")
    expect(page).to_have_url(re.compile(r"accounting\?epsilon=2\.0"))


def test_downloads(visit, tmp_path):
    page = visit("?runs=1000")
    for label in ("Result (JSON)", "Runs (CSV)", "Report (HTML)", "Chart (PNG)"):
        with page.expect_download() as download:
            page.get_by_role("button", name=label).click()
        download.value.save_as(tmp_path / download.value.suggested_filename)
    record = json.loads((tmp_path / "tight-audit-result.json").read_text())
    expect(metric(page, "μ_emp").first).to_have_text(f"{record['mu_emp']:.3f}")
    assert len((tmp_path / "tight-audit-runs.csv").read_text().splitlines()) == 1001
    assert (tmp_path / "tight-audit-chart.png").read_bytes().startswith(b"\x89PNG")
    other = visit("saved_results")
    other.locator("input[type=file]").first.set_input_files(tmp_path / "tight-audit-result.json")
    expect(metric(other, "μ_emp").first).to_have_text(f"{record['mu_emp']:.3f}")
    page.set_content((tmp_path / "tight-audit-report.html").read_text())
    expect(page.locator("figure svg")).to_have_count(3)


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
    go_to(page, "Which ε?", "Accounting")
    expect(metric(page, "ε, through ρ")).to_be_visible()
    page.evaluate("window.gap = 0")
    page.go_back()
    expect(page.get_by_text("--data t.csv")).to_be_attached()
    other = visit("your_table?runs=1000")
    expect(other.get_by_text("--data made-up-table.csv")).to_be_attached()
    page.get_by_role("button", name="Remove", exact=True).click()
    expect(page.get_by_text("--data made-up-table.csv")).to_be_attached()

    page = visit("recorded_runs")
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


def test_a_tables_columns_and_row_outlast_other_pages_and_controls(visit):
    page = visit("your_table?runs=1000")
    upload(page, "x,y,z\n" + "".join(f"{row},{row % 3},{'ab'[row % 2]}\n" for row in range(30)))
    expect(page.get_by_text("--data t.csv")).to_be_attached()
    page.get_by_role("spinbutton", name="Target row").fill("17")
    page.keyboard.press("Enter")
    expect(page.get_by_text("--target-row 17")).to_be_attached()
    page.get_by_role("button", name="Remove z").click()
    expect(page.get_by_text('--columns "x,y" --bins 4 --target-row 17')).to_be_attached()
    nudge(page, "Bins")
    expect(page.get_by_text("--bins 5 --target-row 17")).to_be_attached()
    go_to(page, "Which ε?", "Accounting")
    expect(metric(page, "ε, through ρ")).to_be_visible()
    page.go_back()
    expect(page.get_by_text('--columns "x,y" --bins 5 --target-row 17')).to_be_attached()
    expect(page.get_by_test_id("stAlert").filter(has_text="Row 17.")).to_be_visible()
    page.get_by_role("button", name="Play on dpmm").click()
    expect(page.get_by_text("dpmm engine:")).to_be_visible()
    upload(page, "p,q\n" + "".join(f"{row % 2},{row % 3}\n" for row in range(30)))
    expect(page.get_by_text('--columns "p,q"')).to_be_attached()
    page.reload()
    expect(page.get_by_text("Upload it again")).to_be_visible()


def test_runs_without_a_budget_get_a_question_and_no_verdict(visit):
    page = visit("recorded_runs")
    upload(page, "member,score\n" + "0,1\n1,2\n0,2\n1,1\n" * 50)
    expect(page.get_by_text("Type the ε and δ")).to_be_visible()
    expect(page.get_by_test_id("stMetric")).to_have_count(0)
    for name, value in (("ε", "2"), ("δ", "0")):
        page.get_by_role("textbox", name=name).fill(value)
        page.keyboard.press("Enter")
        expect(page).to_have_url(re.compile(f"={value}.0"))
    expect(metric(page, "Claimed ε")).to_have_text("2")


def test_a_link_keeps_the_dark_theme(visit, server):
    page = visit("accounting")
    page.get_by_test_id("stMainMenuButton").click()
    page.get_by_role("menuitemradio", name="Dark").click()
    page.wait_for_function("localStorage.getItem('stActiveTheme-/calibration-v2')?.includes('Dark')")
    page.goto(f"{server[0]}/calibration?{SMALL}")
    expect(page.get_by_test_id("stApp")).to_have_css("color-scheme", "dark")


@pytest.mark.long
def test_stopping_the_server_during_a_game_prints_no_traceback(chromium, tmp_path):
    with tools.server(COMMAND, tmp_path) as (address, pid):
        page = chromium.new_page()
        page.goto(f"{address}/?runs=100000")
        page.get_by_role("button", name="Play on dpmm").click(timeout=90_000)
        expect(page.get_by_text(re.compile(r"Playing on dpmm: [1-9]"))).to_be_visible()
        family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
        family[0].send_signal(signal.SIGINT)
        wait_until(lambda: not any(each.is_running() and each.status() != "zombie" for each in family))
        page.close()
    assert "Traceback" not in (tmp_path / "server.log").read_text()
