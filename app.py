"""Start the explorer with `streamlit run app.py`."""

from pathlib import Path

from audit_core.ui.shell import navigate

navigate(Path(__file__).resolve().parent / "pages")
