"""Navigation, and what surrounds every page."""

import threading
from pathlib import Path

import streamlit as st

from audit_core.ui import controls, work
from audit_core.ui.text import errors_shown_here

_SECTIONS = {
    "": {"audit": "Audit", "how_it_works": "How it works", "what_if": "What if", "accounting": "Accounting"},
    "Studies": {"ablation": "Ablation", "marginal_order": "Marginal order", "calibration": "Calibration"},
    "Real leaks": {"leak_hunt": "Leak hunt", "your_table": "Your table", "recorded_runs": "Recorded runs"},
}
_SIDEBAR_PIXELS = 320
_routing = threading.local()


def navigate(pages: Path) -> None:
    icon = str(Path(__file__).with_name("icon.svg"))
    st.set_page_config("Tight Audit", icon, layout="wide", initial_sidebar_state=_SIDEBAR_PIXELS)
    sections = {
        section: [st.Page(pages / f"{name}.py", title=title, default=name == "audit") for name, title in titles.items()]
        for section, titles in _SECTIONS.items()
    }
    page = st.navigation(sections, position="top")
    if st.session_state.get("page") != page.title:
        work.release("page")
    _routing.active = True
    try:
        with st.container():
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
