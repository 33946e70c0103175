"""A Scenario: all that decides what is released. It is a Subject and a Pair."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from audit_core.privacy.claims import Claim
from audit_core.subjects.base import Player, Subject
from audit_core.subjects.marginals.graphs import Graph
from audit_core.subjects.marginals.subject import MarginalSubject
from audit_core.tables.pair import Pair, worst_case


@dataclass(frozen=True)
class Scenario:
    """Who is audited, and on which two tables."""

    subject: Subject
    pair: Pair = field(default_factory=worst_case)

    def __post_init__(self) -> None:
        object.__setattr__(self, "subject", self.subject.sized_for(self.pair))

    def claim(self, kind: str = "") -> Claim:
        """The claim of that kind or, by default, the strongest that the subject's proof gives."""
        return self.subject.claim(self.pair.relation, kind)

    @cached_property
    def player(self) -> Player:
        """It lives and dies with this object, so that no cache outlasts a user's table."""
        return self.subject.player(self.pair)

    @property
    def known_graph(self) -> Graph | None:
        """The subject's marginals, if they are fixed and a release is their noisy counts and rows drawn from those."""
        return self.subject.known_graph(self.pair) if isinstance(self.subject, MarginalSubject) else None

    @property
    def twin(self) -> Subject | None:
        """A fast and faultless simulation of the subject on these tables, if there is one."""
        return self.subject.twin(self.pair) if isinstance(self.subject, MarginalSubject) else None

    @cached_property
    def digest(self) -> str:
        """The same on every machine, so that a seed means the same runs everywhere."""
        subject = self.subject
        return hashlib.sha256(
            repr((subject.epsilon, subject.delta, self.pair.digest, *subject.identity)).encode()
        ).hexdigest()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "player"}
