"""Navigation, and what surrounds every page."""

import json
import threading
from pathlib import Path

import streamlit as st

from audit_core.ui import menu
from audit_core.ui.files import uploads
from audit_core.ui.jobs import work
from audit_core.ui.widgets import controls
from audit_core.ui.widgets.text import errors_shown_here

_SIDEBAR_PIXELS = 320
_PAGE_NAMES = json.dumps(menu.ADDRESSES)
_KEEP_THEME = Path(__file__).with_name("keep_theme.js").read_text(encoding="utf-8").replace("PAGES", _PAGE_NAMES)
_KEEP_HISTORY = Path(__file__).with_name("keep_history.js").read_text(encoding="utf-8")
# Streamlit has no setting for these. Its captions are too faint, and so is white on the dark theme's light blue. Its
# margin takes a projector's scarce height.
_STYLE = """<style>
[data-testid=stCaptionContainer] { opacity: 0.8; }
[data-testid=stBaseButton-primary]:enabled, [data-tag] { color: light-dark(white, black) !important; }
[data-testid=stMainBlockContainer] { padding-top: 3.5rem; }
</style>"""
_routing = threading.local()


def navigate(pages: Path) -> None:
    """Draw the navigation, and run the page that the address names."""
    icon = str(Path(__file__).with_name("icon.svg"))
    st.set_page_config("Tight Audit", icon, layout="wide", initial_sidebar_state=_SIDEBAR_PIXELS)
    address, script = menu.show_menu(pages)
    if st.session_state.get("page") != address:
        for slot in work.PAGE_SLOTS:
            work.release(slot)
    work.drop_work_on_another_table(uploads.identity("table"))
    _routing.active = True
    try:
        with (top := st.container()):
            st.html(f"{_STYLE}<script>{_KEEP_THEME}{_KEEP_HISTORY}</script>", unsafe_allow_javascript=True)
            menu.show_tabs(pages, address)
            controls.follow_link(address)
        with errors_shown_here():
            script.run()
            with top:
                controls.report_unused()
    finally:
        _routing.active = False


def enter(page_file: str) -> None:
    """On a cold server Streamlit runs a linked page without app.py. Such a page starts the navigation itself."""
    if not getattr(_routing, "active", False):
        navigate(Path(page_file).resolve().parent)
        st.stop()
