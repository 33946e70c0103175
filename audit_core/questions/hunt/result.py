"""A hunt's result: its fields, and how each is made from the Hunt."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field

from audit_core.game.observe.aspects import Channel
from audit_core.options import repeat_command
from audit_core.present.saved import Count, Figure, File, Part, Plots, write
from audit_core.present.shared_fields import claim_fields, versions
from audit_core.present.words import catchable
from audit_core.questions.audit import charts
from audit_core.questions.audit.result import AttackResult, EvidencePath
from audit_core.questions.audit.text import report
from audit_core.questions.hunt import text, words
from audit_core.questions.hunt.false_alarms import CONFIDENCE
from audit_core.questions.hunt.findings import Proof
from audit_core.questions.hunt.hunt import Hunt
from audit_core.questions.hunt.power import Power
from audit_core.questions.hunt.request import HuntRequest
from audit_core.questions.hunt.script import script_for
from audit_core.questions.hunt.settings import search_settings
from audit_core.questions.hunt.shown_pair import ShownPair
from audit_core.subjects.leaks import LeakKind
from audit_core.subjects.libraries.library import PublicLibrary

_MOST_PATHS = 5


class HuntFinding(Part):
    """One leak: an event that tells two tables apart better than the claim allows."""

    pair: str
    """The kind of pair on which it was found."""
    tables: str
    """That pair, in words."""
    relation: str = "add-remove"
    """How its two tables differ."""
    aspect: str
    """The part of the release that the event is about."""
    event: str
    """What happens more often on one side."""
    count_out: Count
    """The runs without the target in which it happened."""
    count_in: Count
    """The runs with the target in which it happened."""
    runs_each: Annotated[Count, Field(gt=0)]
    """The runs on each side."""
    found_after: Count | None = None
    """The runs of the whole hunt until it was found."""
    mu_at_least: float
    """A lower bound on μ."""
    epsilon_at_least: Figure = None
    """A lower bound on ε at the claimed δ."""
    confidence: float
    """The level at which the bounds of all findings hold together."""
    visible_in: Channel
    """What must be published for it to matter."""
    outside_domain: bool
    """Whether it needs a record outside the declared domain."""
    breaks_claim: bool
    """Whether it counts. Refusing a record outside the domain does not."""
    rests_on_row_count: bool = False
    """Whether it needs tables of different sizes."""
    kind: Annotated[LeakKind | str | None, Field(union_mode="left_to_right")] = None
    """The sort of leak. Early releases knew sorts that LeakKind lacks."""
    where: list[str] = Field(default_factory=list)
    """Its line as FILE:LINE and those that called it, if a trace of the same pair found one."""
    source: str | None = None
    """The code on that line."""
    remedy: str
    """What is likely to close it."""
    cause: str | None = None
    """For a public library, the cause in its source; empty if that has not been traced."""
    on_stock: str | None = None
    """For a public library, what its untouched code showed."""
    command: str
    """The command that shows it again."""
    smallest: ShownPair | None = None
    """The smallest tables that show it; None if they have real rows."""
    script: str | None = None
    """A program that shows it without this package; None if it needs real rows."""

    @classmethod
    def of(cls, finding: Proof, hunt: Hunt, *, script: bool = True) -> Self:
        """Writing its script takes a moment, so that can be left out."""
        trial, subject = finding.trial, hunt.plan.subject
        library = subject if isinstance(subject, PublicLibrary) else None
        cause = library.cause_of(finding.kind, trial.pair, trial.pair_kind) if library else None
        return cls(
            pair=trial.pair_kind,
            tables=trial.pair.description,
            relation=trial.claim.relation,
            aspect=finding.aspect,
            event=words.event_words(finding.event, trial.pair),
            count_out=finding.count_out,
            count_in=finding.count_in,
            runs_each=finding.runs_each,
            found_after=finding.found_after,
            mu_at_least=finding.mu_at_least,
            epsilon_at_least=finding.epsilon_at_least,
            confidence=CONFIDENCE,
            visible_in=finding.visible_in,
            outside_domain=trial.pair.outside_domain,
            breaks_claim=finding.breaks_claim,
            rests_on_row_count=finding.needs_other_size,
            kind=finding.kind,
            where=[*finding.traced.calls] if finding.traced else [],
            source=finding.traced.source if finding.traced else None,
            remedy=words.remedy(finding, cause),
            cause=words.cause_words(cause) if library else None,
            on_stock=words.on_stock(finding, library) if library and finding.breaks_claim else None,
            command=repeat_command.command(HuntRequest, search_settings(hunt) | {"pair": trial.pair_kind}),
            smallest=ShownPair.of(finding),
            script=script_for(finding) if script else None,
        )


class PairPower(Part):
    """What a hunt would probably have caught on one kind of pair."""

    kind: str
    pairs: Count
    """How many pairs of this kind were played."""
    planned_pairs: Count
    runs: Count
    share: Figure = None
    """The rarest total leak, as a share of the runs."""
    mu: Figure = None
    """The faintest leak in every run."""
    words: str

    @classmethod
    def of(cls, power: Power) -> Self:
        """With its words."""
        caught = catchable(power.mu, power.share) or "nothing for sure"
        return cls(
            kind=power.kind,
            pairs=power.pairs,
            planned_pairs=power.planned_pairs,
            runs=power.runs,
            share=power.share,
            mu=power.mu,
            words="nothing, since next to every run failed" if power.is_unplayable else caught,
        )


class HuntResult(AttackResult):
    """A hunt's verdict and `findings`. `mu_emp` and `epsilon_emp` are the largest bounds among those, or 0."""

    kind: Literal["hunt"] = "hunt"
    findings: list[HuntFinding]
    """One for each leak."""
    pairs: list[str]
    """The kinds of pair that were played."""
    powers: list[PairPower] = Field(default_factory=list)
    """What would have been caught on each kind of pair."""

    @classmethod
    def of(cls, hunt: Hunt, *, scripts: bool = True) -> Self:
        """For a hunt that may still be under way. Writing `scripts` takes a moment."""
        plan, findings, powers = hunt.plan, list(hunt.findings), hunt.powers
        breaking = [finding for finding in findings if finding.breaks_claim]
        scope, settings = plan.subject.scope(plan.claim.relation), search_settings(hunt)
        return cls(
            verdict=hunt.verdict,
            summary=words.summary(hunt, powers),
            provisional=not hunt.complete,
            **claim_fields(plan.claim),
            notes=words.notes(hunt),
            not_tested=words.not_tested(hunt, has_found=bool(breaking)),
            settings=settings,
            command=repeat_command.command(HuntRequest, settings),
            versions=versions(hunt.plays.versions),
            engine=plan.subject.engine,
            evidence_about=scope.evidence_about,
            caveats=scope.caveats,
            mu_emp=max((finding.mu_at_least for finding in breaking), default=0.0),
            epsilon_emp=max((finding.epsilon_at_least for finding in breaking), default=0.0),
            runs=hunt.runs,
            runs_cached=hunt.plays.cached,
            runs_to_verdict=hunt.decisions.runs_to_verdict,
            would_catch=None if breaking else hunt.would_catch,
            detectable_mu=min((power.mu for power in powers if power.mu), default=None),
            paths=_paths(hunt),
            findings=[HuntFinding.of(finding, hunt, script=scripts) for finding in findings],
            pairs=[power.kind for power in powers if power.pairs],
            powers=list(map(PairPower.of, powers)),
        )

    def _text(self) -> str:
        return text.hunt_text(self)

    def plots(self) -> Plots:
        """What `charts` and the report are drawn from."""
        return charts.evidence_plots(self)

    def html(self, *, brief: bool = False) -> str:
        """One file that opens offline. `brief` gives the verdict and one chart, to stand in another page."""
        return report(self, "questions/hunt/report.html.j2", brief=brief, text=text)

    def save_scripts(self, folder: File) -> list[Path]:
        """Write a script for each finding that shows it without this package. One on real rows has none."""
        paths = []
        for number, finding in enumerate(self.findings, start=1):
            if finding.script:
                Path(folder).mkdir(parents=True, exist_ok=True)
                paths.append(Path(folder, f"finding_{number}.py"))
                write(paths[-1], finding.script.encode())
        return paths


def _paths(hunt: Hunt) -> list[EvidencePath]:
    """The tests behind the findings, and then on each other pair the one that came nearest."""
    tests = {(each.trial.pair_kind, each.channel): each.trial.attacks[each.channel].test for each in hunt.findings}
    others = [
        (trial.pair_kind, channel, attack.test) for trial in hunt.trials for channel, attack in trial.attacks.items()
    ]
    for kind, channel, test in sorted(others, key=lambda other: -max(stake for _, stake in other[2].path)):
        if any(stake for _, stake in test.path) and not test.decided_at and all(kind != shown for shown, _ in tests):
            tests[kind, channel] = test
    return [
        EvidencePath.of(f"{kind} pair, seen in the {channel}", test)
        for (kind, channel), test in list(tests.items())[:_MOST_PATHS]
    ]
