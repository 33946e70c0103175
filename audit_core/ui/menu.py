"""The app's pages. Each answers one question, and has a tab for each way of answering it.

Every tab has an address of its own, which is the name of its file. So to Streamlit each is a page.
"""

from pathlib import Path

import streamlit as st

HOME = "audit"
PAGES = {
    "Audit": {HOME: "Audit"},
    "How it works": {"how_it_works": "How it works"},
    "Which ε?": {"what_epsilon_buys": "What ε buys", "accounting": "Accounting"},
    "Test a generator": {
        "leak_hunt": "Hunt for leaks",
        "trace": "Trace its budget",
        "your_table": "Attack one row",
        "recorded_runs": "Judge recorded runs",
        "libraries": "Choose a library",
    },
    "Test a synthetic table": {"check": "Test a synthetic table"},
    "May we publish?": {"review": "Review and release", "saved_results": "Saved results"},
    "Studies": {
        "what_if": "What if",
        "ablation": "Ablation",
        "marginal_order": "Marginal order",
        "calibration": "Calibration",
    },
}
_PAGE_OF = {address: page for page, tabs in PAGES.items() for address in tabs}
ADDRESSES = list(_PAGE_OF)


def _last_open() -> dict[str, str]:
    """The tab of each page that its entry in the menu leads to."""
    return st.session_state.setdefault("open tabs", {page: next(iter(tabs)) for page, tabs in PAGES.items()})


def _draw(folder: Path) -> st.Page:
    tabs = [
        st.Page(
            folder / f"{address}.py",
            title=page,
            default=address == HOME,
            visibility="visible" if address == _last_open()[page] else "hidden",
        )
        for address, page in _PAGE_OF.items()
    ]
    return st.navigation(tabs, position="top")


def show_menu(folder: Path) -> tuple[str, st.Page]:
    """Draw the menu. Give the address that the browser asks for, and its script in `folder`."""
    script = _draw(folder)
    address = script.url_path or HOME
    if _last_open()[_PAGE_OF[address]] != address:
        _last_open()[_PAGE_OF[address]] = address
        script = _draw(folder)  # again, since the menu marks a page only if its entry leads to the open tab
    return address, script


def show_tabs(folder: Path, address: str) -> None:
    """Draw the tabs of the page that has this address, if it has several."""
    tabs = PAGES[_PAGE_OF[address]]
    if len(tabs) > 1:
        with st.container(horizontal=True):
            for each, title in tabs.items():
                st.page_link(folder / f"{each}.py", label=title)
