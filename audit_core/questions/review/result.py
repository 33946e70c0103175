"""The result of a review: what may be published, and the trace, the hunt and the plan that this rests on."""

import hashlib
import json
from copy import deepcopy
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field

from audit_core.options import repeat_command
from audit_core.present.saved import Count, File, Part, Plots, plain_data, write
from audit_core.present.shared_fields import CodeVerdict, claim_fields
from audit_core.questions.hunt import text as hunts
from audit_core.questions.hunt.result import HuntFinding, HuntResult
from audit_core.questions.hunt.settings import search_settings
from audit_core.questions.plan.result import PlanResult
from audit_core.questions.review import hazards, summary, text
from audit_core.questions.review.advice import Advice, ReleasePart, Ruling, ruling_on
from audit_core.questions.review.hazards import Hazard, KnownLeak
from audit_core.questions.review.remedy import FILE as REMEDY_FILE
from audit_core.questions.review.remedy import Remedy
from audit_core.questions.review.request import ReviewRequest
from audit_core.questions.review.review import Review
from audit_core.questions.trace import text as ledgers
from audit_core.questions.trace.result import TraceFinding, TraceResult
from audit_core.questions.trace.words import share_words
from audit_core.tables import disclosure
from audit_core.tables.schema_draft import draft_of
from audit_core.tracer.ledger import Standing


class ReviewFinding(Part):
    """A leak that the hunt proved, or an overspend or a lead that only the trace saw."""

    standing: Standing
    words: str
    pair: str
    """The kind of pair that showed it."""
    where: list[str]
    """FILE:LINE, and then the lines that called it. Empty if no line is known."""
    source: str | None
    """The text of that line."""
    cause: str | None
    """In a public library's source, if one is known."""
    remedy: str

    @classmethod
    def of(cls, found: HuntFinding | TraceFinding) -> Self:
        """In words for a board."""
        if isinstance(found, HuntFinding):
            standing = Standing.VIOLATION
            words = f"The {found.visible_in} can tell whether a person is in the table, where {found.tables}."
        else:
            standing, words = found.standing, found.sentence
            if found.spent is not None:
                words += f" Its ledger comes to {share_words(found.spent)} the budget."
        return cls(
            standing=standing,
            words=words,
            pair=found.pair,
            where=found.where,
            source=found.source,
            cause=found.cause,
            remedy=found.remedy,
        )


class Hashes(Part):
    """SHA-256 of what was reviewed."""

    code: str
    code_covers: str
    """What the hash of the code is of."""
    shown_schema: str = Field(alias="schema")
    """Of the schema as it may be shown: a hash of a rare label could be guessed back."""

    @classmethod
    def of(cls, review: Review) -> Self:
        """Of its code and its schema."""
        shown = plain_data(disclosure.shown_schema(review.inquiry.trace.battery.schema))
        of_schema = hashlib.sha256(json.dumps(shown, default=str).encode()).hexdigest()
        return cls(code=review.code.sha256, code_covers=review.code.covers, schema=of_schema)


class Released(Part):
    """The synthetic table to publish."""

    file: str
    rows: Count
    sha256: str


class ReviewResult(CodeVerdict):
    """What may be published, what was found, and what was not tested. Print it for the whole story.

    `publish` gives the advice on "rows", "model" and "files" alone. If the code was handed labels, ranges or bins
    that were read from `data`, the rows are not cleared, and `draft_schema` is a dict to fill in and give as `schema`.
    """

    kind: Literal["review"] = "review"
    rulings: dict[ReleasePart, Ruling] = Field(alias="publish", min_length=len(ReleasePart))
    """The advice on the rows, the model and the saved files."""
    conditions: list[str]
    """What any advice to publish rests on."""
    blank_schema: dict[str, dict[str, Any]] | None = Field(None, alias="draft_schema")
    """The columns and their kinds, to fill in, if the code was handed a schema that was read from the table."""
    findings: list[ReviewFinding]
    spent: float | None
    """The largest share of the budget that the trace saw; None if it gave no ledger."""
    would_catch: float | None
    """The least multiple of the claim that would have been caught."""
    caught: list[str]
    """How large a fault each part would have caught, in words."""
    hazards: list[Hazard]
    registry: dict[str, str]
    """The facts that OpenDP's registry of deployments asks for, by its headings."""
    known_leaks: list[KnownLeak]
    date: str
    hashes: Hashes
    release: Released | None = None
    """None unless one was asked for and made."""
    not_released: str | None = None
    """Why none was made, if one was asked for."""
    remedy: Remedy | None = None
    """Where a library's rows are not cleared: a script for the same table, and the command that reviews it."""
    stronger_accuracy: float | None = None
    """As the plan's `accuracy` but under ρ-zCDP, where the trace shows that the code keeps that stronger claim too."""
    trace: TraceResult
    hunt: HuntResult | None
    plan: PlanResult

    @classmethod
    def of(cls, review: Review, *, scripts: bool = True) -> Self:
        """All that is ever shown or saved of a review, which may still be under way."""
        inquiry, releasing, tables = review.inquiry, review.releasing, review.setup.tables
        trace, plan = TraceResult.of(inquiry, with_hunt=False), PlanResult.of(review.planning)
        hunt = HuntResult.of(inquiry.hunt, scripts=scripts) if inquiry.hunt else None
        settings = search_settings(inquiry.template) | review.origin
        conditions = summary.conditions(review, plan)
        notes = dict.fromkeys([*trace.notes, *(hunt.notes if hunt else ()), *plan.notes])
        rulings = {part: ruling_on(part, review) for part in ReleasePart}
        findings = _findings(trace, hunt)
        is_withheld = findings and rulings[ReleasePart.ROWS].advice != Advice.NOTHING_FOUND
        release = None
        if releasing and releasing.content is not None:
            release = Released(file=str(releasing.file), rows=releasing.rows, sha256=releasing.sha256)
        is_refused = not (release or review.is_releasing)
        return cls(
            release=release,
            not_released=(releasing.problem or "The review was stopped first.") if releasing and is_refused else None,
            remedy=review.remedy if is_withheld else None,
            stronger_accuracy=summary.stronger_risk(review),
            verdict=review.verdict,
            summary=summary.summary(review, trace),
            publish=rulings,
            conditions=conditions,
            # Of the table's own columns, and not of the codes that were made from them.
            draft_schema=draft_of(tables.raw_schema) if tables and review.schema_is_private else None,
            findings=findings,
            spent=trace.spent,
            would_catch=review.evidence.would_catch,
            caught=summary.caught(review, trace),
            not_tested=trace.not_tested,
            hazards=hazards.hazards_of(review, plan),
            registry=hazards.registry_facts(review, plan, trace),
            known_leaks=hazards.known_leaks(inquiry),
            date=review.day.isoformat(),
            hashes=Hashes.of(review),
            **claim_fields(inquiry.trace.claim),
            engine=trace.engine,
            evidence_about=trace.evidence_about,
            caveats=trace.caveats,
            provisional=not review.complete,
            notes=[note for note in notes if note not in conditions],
            settings=settings,
            command=repeat_command.command(ReviewRequest, settings),
            versions=trace.versions | (hunt.versions if hunt else {}),
            trace=trace,
            hunt=hunt,
            plan=plan,
        )

    @property
    def publish(self) -> dict[str, Advice]:
        """The advice on "rows", "model" and "files"."""
        return {part.value: ruling.advice for part, ruling in self.rulings.items()}

    @cached_property
    def draft_schema(self) -> dict[str, dict[str, Any]] | None:
        """To fill in and give as `schema`. It is a copy, so that this changes nothing that is saved."""
        return deepcopy(self.blank_schema)

    def _text(self) -> str:
        return text.review_text(self)

    def plots(self) -> Plots:
        """Those of its trace, and then those of its plan."""
        return self.trace.plots() | self.plan.plots()

    def html(self, *, brief: bool = False) -> str:
        """One file that opens offline. `brief` gives its first page, to stand in another."""
        from audit_core.present.page import pictures, render  # Matplotlib is slow to load

        return render(
            f"questions/review/{'summary' if brief else 'report'}.html.j2",
            result=self,
            title=self.title,
            pictures={} if brief else pictures(self.trace.plots()),
            reviews=text,
            ledgers=ledgers,
            hunts=hunts,
        )

    def save_scripts(self, folder: File) -> list[Path]:
        """Write a script for each leak that the hunt proved, which shows it without this package, and any remedy."""
        paths = self.hunt.save_scripts(folder) if self.hunt else []
        if self.remedy:
            Path(folder).mkdir(exist_ok=True)
            # The user may have filled in an earlier one. A saved result's own `file` is not trusted as a path.
            names = (REMEDY_FILE, *(REMEDY_FILE.replace(".", f"_{number}.") for number in range(2, 10_000)))
            paths.append(next(path for name in names if not (path := Path(folder, name)).exists()))
            write(paths[-1], self.remedy.script.encode())
        return paths

    def __repr__(self) -> str:
        publish = {part: advice.value for part, advice in self.publish.items()}
        return f"ReviewResult(verdict={self.verdict.value!r}, publish={publish})"


def _findings(trace: TraceResult, hunt: HuntResult | None) -> list[ReviewFinding]:
    """The hunt's proofs, and then what only the trace saw. A known cause is listed once."""
    proved: list[HuntFinding | TraceFinding] = [each for each in hunt.findings if each.breaks_claim] if hunt else []
    traced = [each for each in trace.findings if not each.proof or each.spent is not None]
    distinct: dict[object, ReviewFinding] = {}
    for number, finding in enumerate(map(ReviewFinding.of, [*proved, *traced])):
        distinct.setdefault(finding.cause or number, finding)
    return list(distinct.values())
