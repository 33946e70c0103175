"""Navigation, and what surrounds every page."""

import json
import threading
from pathlib import Path

import streamlit as st

from audit_core.ui import controls, work
from audit_core.ui.text import errors_shown_here

# The menu follows the questions that visitors come with.
_SECTIONS = {
    "": {"audit": "Audit", "how_it_works": "How it works"},
    "Which ε?": {"what_epsilon_buys": "What ε buys", "accounting": "Accounting"},
    "Does it overspend?": {"trace": "Trace", "libraries": "Libraries"},
    "Does it leak?": {"leak_hunt": "Leak hunt", "your_table": "Your table", "recorded_runs": "Recorded runs"},
    "May we publish?": {"review": "Review", "check": "Check a table", "saved_results": "Saved results"},
    "Studies": {
        "what_if": "What if",
        "ablation": "Ablation",
        "marginal_order": "Marginal order",
        "calibration": "Calibration",
    },
}
_SIDEBAR_PIXELS = 320
_PAGE_NAMES = json.dumps([name for titles in _SECTIONS.values() for name in titles])
_KEEP_THEME = Path(__file__).with_name("keep_theme.js").read_text(encoding="utf-8").replace("PAGES", _PAGE_NAMES)
_KEEP_HISTORY = Path(__file__).with_name("keep_history.js").read_text(encoding="utf-8")
# Streamlit has no setting for either. Its captions are too faint, and its margin takes a projector's scarce height.
_STYLE = """<style>
[data-testid=stCaptionContainer] { opacity: 0.8; }
[data-testid=stMainBlockContainer] { padding-top: 3.5rem; }
</style>"""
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
        with (top := st.container()):
            st.html(f"{_STYLE}<script>{_KEEP_THEME}{_KEEP_HISTORY}</script>", unsafe_allow_javascript=True)
            controls.follow_link(page.title)
        with errors_shown_here():
            page.run()
            with top:
                controls.report_unused()
    finally:
        _routing.active = False


def enter(page_file: str) -> None:
    """On a cold server Streamlit runs a linked page without app.py. Such a page starts the navigation itself."""
    if not getattr(_routing, "active", False):
        navigate(Path(page_file).resolve().parent)
        st.stop()
