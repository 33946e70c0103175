"""An Inquiry: a trace, and then a hunt on the pairs of its leads. Only that hunt can make a lead a violation."""

import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field, replace

from audit_core.game.play.workers import Workers
from audit_core.privacy.verdict import Evidence, Verdict, verdict_of
from audit_core.questions.hunt import traced_leaks
from audit_core.questions.hunt.findings import Proof
from audit_core.questions.hunt.hunt import Hunt
from audit_core.questions.trace.search import Trace
from audit_core.tables.pair import Pair
from audit_core.tracer import ledger


def leads_by_kind(trace: Trace) -> dict[str, list[Pair]]:
    """Each pair that gave a lead, once. Before them come the tiny ones that part the fits as the first does."""
    pairs = {lead.pair_kind: list(trace.tiny_pairs) for lead in trace.leads[:1]}
    for lead in trace.leads:
        if lead.pair not in pairs.setdefault(lead.pair_kind, []):
            pairs[lead.pair_kind].append(lead.pair)
    return pairs


@dataclass(eq=False)
class Inquiry:
    """One thread advances it with `steps`; any thread may read it."""

    trace: Trace
    template: Hunt  # the settings of the hunt, and the time for both together
    follows_leads: bool = True
    hunts_everywhere: bool = False  # on all the usual pairs too, after those of the leads
    hunt: Hunt | None = field(default=None, repr=False)
    complete: bool = False

    @property
    def evidence(self) -> Evidence:
        """What both parts have found so far, and left undone."""
        return Evidence(trace=self.trace.tested, attack=self.hunt.tested if self.hunt else None)

    @property
    def verdict(self) -> Verdict:
        """Of both parts."""
        return verdict_of(self.evidence)

    @property
    def proofs(self) -> list[Proof]:
        """The hunt's findings that break the claim."""
        return [finding for finding in self.hunt.findings if finding.breaks_claim] if self.hunt else []

    def lead_behind(self, proof: Proof) -> ledger.Finding | None:
        """The trace's finding that accounts for one of the hunt's: best on the same pair, or else on its kind."""
        same_pair = [each for each in self.trace.findings if each.pair == proof.trial.pair]
        same_kind = [each for each in self.trace.findings if each.pair_kind == proof.trial.pair_kind]
        return traced_leaks.behind(proof.kind, [*same_pair, *same_kind])

    @property
    def progress(self) -> float:
        """Of the part that is under way."""
        return self.hunt.progress if self.hunt else self.trace.progress

    def steps(self, workers: Workers, *, fresh: bool = False) -> Generator["Inquiry", None, None]:
        """Yields itself after each pair that is traced, and each chunk of runs. It may be closed at any time."""
        end = time.monotonic() + self.template.seconds
        with closing(self.trace.steps(workers)) as steps:
            for _ in steps:
                yield self
        yield from self.hunt_steps(workers, end - time.monotonic(), fresh=fresh)

    def hunt_steps(self, workers: Workers, seconds: float, *, fresh: bool = False) -> Generator["Inquiry", None, None]:
        """The part after the trace, for work that does something else in between."""
        self.hunt = self._next_hunt(seconds)
        if self.hunt:
            with closing(self.hunt.steps(workers, fresh=fresh)) as chunks:
                for _ in chunks:
                    for proof in self.proofs:
                        proof.traced = self.lead_behind(proof)
                    yield self
        self.complete = True
        yield self

    def _next_hunt(self, seconds: float) -> Hunt | None:
        leads = leads_by_kind(self.trace)
        is_open = self.follows_leads and bool(leads) and not self.trace.is_overspent
        if seconds <= 0 or self.trace.halt or not (is_open or self.hunts_everywhere):
            return None
        plan = replace(self.template.plan, leads=leads, only_leads=not self.hunts_everywhere)
        return replace(self.template, plan=plan, seconds=seconds, warnings=[], locates=False)
