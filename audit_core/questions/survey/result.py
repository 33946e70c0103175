"""A survey's result, and the one that is recorded with this package."""

from pathlib import Path
from typing import Any, Literal

from audit_core.errors import InputError
from audit_core.present.saved import PICTURES, File, Saved, check_report_name, write
from audit_core.questions.survey import text, words
from audit_core.questions.survey.rows import SurveyRow

RECORDED = Path(__file__).with_name("recorded.json")


class Survey(Saved):
    """Which libraries keep their promise. Print it for the whole story."""

    kind: Literal["survey"] = "survey"
    provisional: bool
    """Whether it was stopped before its last row."""
    date: str
    command: str
    versions: dict[str, str]
    settings: dict[str, Any]
    rows: list[SurveyRow]
    """One for each algorithm and settings."""

    @property
    def budget(self) -> tuple[float, float]:
        """The ε and the δ that every library was given."""
        return self.settings["epsilon"], self.settings["delta"]

    def _text(self) -> str:
        return text.survey_text(self)

    def __repr__(self) -> str:
        return f"Survey(date={self.date!r}, rows={len(self.rows)})"

    def save_report(self, path: File) -> None:
        """Write one HTML file that opens offline."""
        from audit_core.present.page import render

        check_report_name(path)
        if Path(path).suffix.lower() in PICTURES:
            raise InputError("A survey has no chart. Save its report as .html.")
        page = render(
            "questions/survey/report.html.j2", result=self, title="a survey of libraries", text=text, words=words
        )
        write(path, page.encode(errors="replace"))


def recorded_survey() -> Survey:
    """The one that comes with this package."""
    return Survey.model_validate_json(RECORDED.read_bytes())
