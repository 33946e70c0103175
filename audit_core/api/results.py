"""What the public functions return, and how it is saved."""

from copy import deepcopy
from os import PathLike
from pathlib import Path
from typing import Any, Self

import pandas as pd

from audit_core.analysis import Analysis
from audit_core.auditing import Audit, by_the_paper
from audit_core.checks import InputError, check_choice
from audit_core.console import for_console
from audit_core.hunting.search import Hunt
from audit_core.outputs import written_whole
from audit_core.report import comparing, saved
from audit_core.report.hunt_records import hunt_record
from audit_core.report.records import Record, audit_record, to_json, with_paper

File = str | PathLike[str]
PICTURES = (".svg", ".png", ".pdf")
_OTHER_PICTURES = (".jpg", ".jpeg", ".gif", ".webp", ".tif", ".tiff", ".bmp", ".eps")


def check_report_name(path: File) -> None:
    """Refuse the ending of a picture that cannot be made, which would else be given HTML."""
    if Path(path).suffix.lower() in _OTHER_PICTURES:
        raise InputError(f"A report is saved as .html, and its chart as {', '.join(PICTURES)}; got {Path(path).name}.")


def _write(path: File, content: bytes) -> None:
    with written_whole(path) as file:
        file.write(content)


class Saved:
    """Anything that `--json` prints. Print it for the whole story."""

    def __init__(self, record: Record) -> None:
        self._record = record

    def to_dict(self) -> dict[str, Any]:
        """All that `--json` prints."""
        return deepcopy(self._record)

    def save_json(self, path: File) -> None:
        """Write what `load_result` and `tight-audit show` reopen."""
        _write(path, to_json(self._record).encode())

    def __str__(self) -> str:
        return for_console(saved.text_of(self._record))


class Reported(Saved):
    """A result that has charts and a report."""

    def _repr_html_(self) -> str:
        from audit_core.report.html import report_html

        return report_html(self._record, brief=True)

    def _reported(self) -> Record:
        return self._record

    @property
    def charts(self) -> dict[str, Any]:
        """Altair charts by name, such as "tradeoff", "tradeoff_log", "threshold", "budget", "evidence" or "ledger"."""
        return {name: plot.altair() for name, (_, plot) in saved.plots_of(self._reported()).items()}

    def save_chart(self, path: File, name: str | None = None) -> None:
        """Write one of `charts`, by default the first, as SVG, PNG or PDF according to the ending of `path`."""
        from audit_core.report.pictures import picture

        check_choice("The ending of a chart's file", ending := Path(path).suffix.lower(), PICTURES)
        if not (plots := saved.plots_of(self._reported() if name else self._record)):
            raise InputError("This result has no chart: it has too few runs or fits, or was saved without its curve.")
        check_choice("name", name := name or next(iter(plots)), plots)
        _write(path, picture(plots[name][1], ending[1:]))

    def save_report(self, path: File) -> None:
        """Write one HTML file that opens offline or, if `path` ends in .svg, .png or .pdf, the main chart."""
        from audit_core.report.html import report_html

        check_report_name(path)
        if Path(path).suffix.lower() in PICTURES:
            self.save_chart(path)
        else:
            _write(path, report_html(self._reported()).encode(errors="replace"))


class _Outcome(Reported):
    def __init__(self, record: Record) -> None:
        super().__init__(record)
        self.verdict: str = record["verdict"]
        self.mu_emp: float = record["mu_emp"]
        self.epsilon_emp: float = record["epsilon_emp"]
        self.mu_implied: float = record["mu_implied"]
        self.mu_direct: float = record["mu_direct"]
        self.relation: str = record["relation"]
        self.runs: int = record["runs"]
        self.runs_to_verdict: int | None = record.get("runs_to_verdict")
        self.engine: str = record["engine"]
        self.would_catch: float | None = record.get("would_catch")

    def __repr__(self) -> str:
        keys = ("epsilon_emp", "epsilon") if self._record["claim"] == "approx" else ("mu_emp", "mu_implied")
        figures = "".join(f"{key}={self._record[key]:.4f}, " for key in keys if self._record[key] is not None)
        return f"{type(self).__name__}(verdict={self.verdict!r}, {figures}runs={self.runs}, engine={self.engine!r})"


class Result(_Outcome):
    """An audit's verdict and figures. Print it for the whole story.

    Attributes:
        verdict: "violation", "none-found" or "inconclusive".
        mu_emp: A lower bound on μ, the distance between the two tables' releases in standard deviations.
        epsilon_emp: A lower bound on ε at the claimed δ. It assumes nothing about the noise.
        mu_implied: The μ of Gaussian noise that is calibrated to the claim through ρ; None at δ = 0.
        mu_direct: The μ of Gaussian noise that meets (ε, δ) exactly; None at δ = 0.
        relation: How the two tables differ: "add-remove" or "replace".
        runs: How many runs were judged, on both sides together.
        runs_to_verdict: The runs after which a sequential test found a violation, or None.
        engine: What played the runs.
        would_catch: The least multiple of the claim that these runs would probably have caught, or None.
    """

    _audit: Audit | None = None

    @classmethod
    def of(cls, audit: Audit) -> Self:
        """For an audit that has just been made. It keeps the runs."""
        result = cls(audit_record(audit))
        result._audit = audit
        return result

    def _reported(self) -> Record:
        if not (audit := self._audit):
            return self._record
        analysis = Analysis(method="paper", threat=audit.analysis.threat, confidence=audit.analysis.confidence)
        return with_paper(self._record, by_the_paper(audit, analysis))

    def _played(self) -> Audit:
        if not self._audit:
            raise InputError("A reopened result holds no runs. Save them with it, and use analyze.")
        if not self._audit.runs:
            raise InputError("No run was finished, so there is none to save.")
        return self._audit

    @property
    def curve(self) -> pd.DataFrame:
        """The attack's errors at each threshold: `fpr` and `fnr`, with a band from `fnr_low` to `fnr_high`."""
        return pd.DataFrame(self._record["curve"], columns=["fpr", "fnr", "fnr_low", "fnr_high"])

    @property
    def scores(self) -> pd.DataFrame:
        """One row for each run: `member`, and its `score`, which is NaN if the attack was trained on that run."""
        audit = self._played()
        assert audit.runs
        return pd.DataFrame(
            {"member": audit.runs.member, "score": audit.attack.scores if audit.attack else float("nan")}
        )

    def save_runs(self, path: File) -> None:
        """Write the runs as CSV, with their budget and claim, in the layout that `analyze` reads.

        Runs on your own table hold none of its values, but they depend on its rows. Do not publish them.
        """
        audit = self._played()
        with written_whole(path) as file:
            audit.write_runs(file)


class HuntResult(_Outcome):
    """A hunt's verdict and `findings`, each a dict. The other attributes are those of `Result`.

    `mu_emp` and `epsilon_emp` are the largest bounds among the findings, or 0.
    """

    def __init__(self, record: Record) -> None:
        super().__init__(record)
        self.findings: list[dict[str, Any]] = record["findings"]

    @classmethod
    def of(cls, hunt: Hunt) -> Self:
        """For a hunt that has ended, or was stopped."""
        return cls(hunt_record(hunt))

    def save_scripts(self, folder: File) -> list[Path]:
        """Write a script for each finding that shows it without this package. One on real rows has none."""
        paths = []
        for number, finding in enumerate(self.findings, start=1):
            if finding["script"]:
                Path(folder).mkdir(parents=True, exist_ok=True)
                paths.append(Path(folder, f"finding_{number}.py"))
                _write(paths[-1], finding["script"].encode())
        return paths


class WithHunt(Reported):
    """A result of which a hunt may be a part."""

    def save_scripts(self, folder: File) -> list[Path]:
        """Write a script for each leak that the hunt proved, which shows it without this package."""
        hunt = self._record.get("hunt")
        return HuntResult(hunt).save_scripts(folder) if hunt else []


class Comparison(Saved):
    """Two results side by side. `beyond_luck` is True or False at the 5% level, or None where that cannot be said."""

    def __init__(self, record: Record) -> None:
        super().__init__(record)
        self.beyond_luck: bool | None = record["beyond_luck"]

    def __str__(self) -> str:
        return for_console(comparing.comparison_text(self._record))


class Survey(Saved):
    """Which libraries keep their promise. `rows` has a dict for each algorithm and settings."""

    def __init__(self, record: Record) -> None:
        super().__init__(record)
        self.rows: list[dict[str, Any]] = record["rows"]

    def save_report(self, path: File) -> None:
        """Write one HTML file that opens offline."""
        from audit_core.report.html import survey_html

        if Path(path).suffix.lower() in PICTURES:
            raise InputError("A survey has no chart. Save its report as .html.")
        _write(path, survey_html(self._record).encode(errors="replace"))
