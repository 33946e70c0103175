"""What the public functions return."""

from os import PathLike
from pathlib import Path
from typing import Any

from audit_core.auditing import Audit
from audit_core.checks import InputError
from audit_core.report import records, text
from audit_core.studies.hunt.search import Hunt


class _Outcome:
    def __init__(self, record: records.Record) -> None:
        self._record = record
        self.verdict: str = record["verdict"]
        self.mu_emp: float = record["mu_emp"]
        self.mu_implied: float = record["mu_implied"]
        self.mu_direct: float = record["mu_direct"]
        self.runs: int = record["runs"]
        self.engine: str = record["engine"]

    def to_dict(self) -> dict[str, Any]:
        """All that `--json` prints."""
        return dict(self._record)

    def __repr__(self) -> str:
        figures = f"mu_emp={self.mu_emp:.4f}, mu_implied={self.mu_implied:.4f}, runs={self.runs}"
        return f"{type(self).__name__}(verdict={self.verdict!r}, {figures}, engine={self.engine!r})"


class Result(_Outcome):
    """An audit's verdict and figures. Print it for the whole story."""

    def __init__(self, audit: Audit) -> None:
        super().__init__(records.audit_record(audit))
        self._audit = audit

    def __str__(self) -> str:
        return text.audit_text(self._record)

    def save_runs(self, path: str | PathLike[str]) -> None:
        """Write the runs as CSV, in the layout that `analyze` reads."""
        from audit_core.files.runs_file import write_runs

        if not self._audit.runs:
            raise InputError("No run was finished, so there is none to save.")
        with Path(path).open("w", encoding="utf-8", newline="") as file:
            write_runs(file, self._audit.runs, self._audit.attack.scores if self._audit.attack else None)

    def save_report(self, path: str | PathLike[str]) -> None:
        """Write one HTML file that opens offline."""
        from audit_core.report.html import audit_html

        Path(path).write_text(audit_html(self._audit), encoding="utf-8")


class HuntResult(_Outcome):
    """A hunt's verdict and findings. `mu_emp` is the largest bound among them, or 0."""

    def __init__(self, hunt: Hunt) -> None:
        super().__init__(records.hunt_record(hunt))
        self.findings: list[dict[str, Any]] = self._record["findings"]

    def __str__(self) -> str:
        return text.hunt_text(self._record)
