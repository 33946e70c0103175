"""Navigation, and what surrounds every page."""

import json
import threading
from pathlib import Path

import streamlit as st

from audit_core.ui import controls, work
from audit_core.ui.text import errors_shown_here

_SECTIONS = {
    "": {"audit": "Audit", "how_it_works": "How it works", "what_if": "What if", "accounting": "Accounting"},
    "Studies": {"ablation": "Ablation", "marginal_order": "Marginal order", "calibration": "Calibration"},
    "Real leaks": {"trace": "Trace", "leak_hunt": "Leak hunt", "libraries": "Libraries"},
    "Your data": {
        "review": "Review",
        "check": "Check a table",
        "your_table": "Your table",
        "what_epsilon_buys": "What ε buys",
        "recorded_runs": "Recorded runs",
        "saved_results": "Saved results",
    },
}
_SIDEBAR_PIXELS = 320
_PAGE_NAMES = json.dumps([name for titles in _SECTIONS.values() for name in titles])
_KEEP_THEME = Path(__file__).with_name("keep_theme.js").read_text(encoding="utf-8").replace("PAGES", _PAGE_NAMES)
_routing = threading.local()


def navigate(pages: Path) -> None:
    """Draw the navigation, and run the page that the address names."""
    icon = str(Path(__file__).with_name("icon.svg"))
    st.set_page_config("Tight Audit", icon, layout="wide", initial_sidebar_state=_SIDEBAR_PIXELS)
    sections = {
        section: [st.Page(pages / f"{name}.py", title=title, default=name == "audit") for name, title in titles.items()]
        for section, titles in _SECTIONS.items()
    }
    page = st.navigation(sections, position="top")
    if st.session_state.get("page") != page.title:
        for slot in work.PAGE_SLOTS:
            work.release(slot)
    _routing.active = True
    try:
        with st.container():
            st.html(f"<script>{_KEEP_THEME}</script>", unsafe_allow_javascript=True)
            controls.follow_link(page.title)
        with errors_shown_here():
            page.run()
    finally:
        _routing.active = False


def enter(page_file: str) -> None:
    """On a cold server Streamlit runs a linked page without app.py. Such a page starts the navigation itself."""
    if not getattr(_routing, "active", False):
        navigate(Path(page_file).resolve().parent)
        st.stop()
