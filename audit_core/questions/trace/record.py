"""What a trace has found so far, and the verdict that follows from it."""

from dataclasses import dataclass, field

from audit_core.privacy.verdict import Evidence, Gap, Tested, Verdict, gaps_that_hold, verdict_of
from audit_core.questions.trace import worst as ranking
from audit_core.questions.trace.sweep import Sweep
from audit_core.tables.pair import Pair
from audit_core.tracer.examination import Examination
from audit_core.tracer.ledger import SUSPICIONS, TOLERANCE, Finding, Ledger, Standing, Symptom


@dataclass(eq=False, kw_only=True)
class TraceRecord:
    """The search fills it in."""

    examinations: list[Examination] = field(default_factory=list, repr=False)
    sweep: Sweep = field(default_factory=Sweep, repr=False)
    findings: list[Finding] = field(default_factory=list)  # of every standing, the gravest first
    tiny_pairs: list[Pair] = field(default_factory=list, repr=False)  # like the first lead's, for a hunt to play
    warnings: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    halt: str = ""
    timed_out: bool = False  # or out of fits
    complete: bool = False

    @property
    def fits(self) -> int:
        """How many have been made."""
        return sum(each.fits for each in self.examinations) + self.sweep.fits

    @property
    def ledgers(self) -> list[Ledger]:
        """One for each Pair whose charges say something."""
        return [each.ledger for each in self.examinations if each.ledger]

    @property
    def ledger(self) -> Ledger | None:
        """The one that spends most, as `ranking.worst` chooses it."""
        return ranking.worst(self.ledgers)

    @property
    def spent(self) -> float | None:
        """The share of the budget in the worst Ledger; None if there is none."""
        return self.ledger.spent if self.ledger else None

    @property
    def leads(self) -> list[Finding]:
        """The findings whose Pairs a hunt should play."""
        return [finding for finding in self.findings if finding.standing == Standing.LEAD]

    @property
    def failure(self) -> str:
        """An exception that the code raised on both tables of a Pair that is not private."""
        return next((each.failure for each in self.examinations if each.failure), "")

    @property
    def is_overspent(self) -> bool:
        """Whether a Ledger is over the budget, and every check of its witness has ended."""
        return any(finding.standing == Standing.FINDING for finding in self.findings)

    @property
    def tested(self) -> Tested:
        """What it found, and all that stands in the way of a pass."""
        judged = [each for each in self.examinations if each.is_judged]
        in_domain = [each for each in judged if not each.pair.outside_domain] or judged
        symptoms = {lead.symptom for lead in self.leads}
        gaps = {
            Gap.HALTED: self.halt,
            Gap.SUSPICION: symptoms.intersection(SUSPICIONS),
            Gap.UNFOLLOWED: symptoms.difference(SUSPICIONS, [Symptom.UNCONFIRMED]),
            Gap.FAILING: 2 * sum(each.failure is not None for each in in_domain) > len(in_domain),
            Gap.STOPPED: not (self.complete or self.halt),
            Gap.UNFINISHED: self.timed_out or (self.complete and not judged),
        }
        return Tested(found_fault=self.is_overspent, gaps=gaps_that_hold(gaps), would_catch=self.would_catch)

    @property
    def would_catch(self) -> float:
        """The least multiple of the budget that cannot pass. It is more where some noise had to be measured."""
        return (1 + TOLERANCE) * max((ledger.tolerance for ledger in self.ledgers), default=1.0)

    @property
    def verdict(self) -> Verdict:
        """Of the trace alone."""
        return verdict_of(Evidence(trace=self.tested))
