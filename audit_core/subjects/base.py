"""What every Subject offers: its settings, its Claim, its scope, its cost and its remedies. And it plays."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from audit_core.checks import check_between, check_count, check_probability
from audit_core.option_text import Option
from audit_core.privacy.accounting import EPSILON_RANGE
from audit_core.privacy.claims import ADD_REMOVE, Claim
from audit_core.subjects.marginals.graphs import Graph
from audit_core.subjects.releases import Batch, Release
from audit_core.tables.pair import Pair

MAX_SYNTHETIC_ROWS = 10_000


@dataclass(frozen=True)
class Provenance:
    """What played some runs, where that was not this package and its own environment alone."""

    versions: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, Sequence[int]] = field(default_factory=dict)  # each one's size and time of change


class Player(ABC):
    """A Subject set up on a Pair. Making one checks the limits, but loads and starts nothing."""

    batched = False  # whether a chunk is asked for in one call; otherwise each run has its own call and seed
    starts_at_once = False  # whether it loads nothing slow, so that a short game needs no worker process
    seconds_per_run: float | None = None  # rough, and never measured: it sizes chunks, and so decides seeds

    @abstractmethod
    def release(self, member: int, count: int, rng: np.random.Generator) -> Batch | Sequence[Release]: ...

    def rest(self) -> Provenance:
        """Called after each chunk. Whatever holds the tables outside this object must let go of them."""
        return Provenance()


@dataclass(frozen=True, kw_only=True)
class Subject(ABC):
    """The thing audited, with the budget that it is given and its other `options`."""

    epsilon: float = 1.0
    delta: float = 0.01
    synthetic_rows: int = 50
    options: tuple[tuple[str, Option], ...] = ()

    def __post_init__(self) -> None:
        check_between("ε (epsilon)", self.epsilon, *EPSILON_RANGE)
        check_probability("δ (delta)", self.delta, or_zero=True)
        check_count("synthetic rows", self.synthetic_rows, 1, MAX_SYNTHETIC_ROWS)
        # Equal settings must have one spelling, because that spelling seeds the runs.
        for name, kind in (("epsilon", float), ("delta", float), ("synthetic_rows", int)):
            object.__setattr__(self, name, kind(getattr(self, name)))
        object.__setattr__(self, "options", tuple(sorted(dict(self.options).items())))

    @property
    @abstractmethod
    def engine(self) -> str:
        """The name that every result carries."""

    @property
    @abstractmethod
    def evidence_about(self) -> str:
        """What a result says something about."""

    @property
    @abstractmethod
    def takes_codes(self) -> bool:
        """Whether tables must be binned into integer codes for it."""

    @property
    @abstractmethod
    def identity(self) -> tuple[object, ...]:
        """With the budget and the Pair, this seeds the runs. It is the same on every machine."""

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """The keyword arguments of `audit` that name it."""

    @abstractmethod
    def claim(self, relation: str, kind: str = "") -> Claim:
        """Its promise under `relation`: of that `kind` or, by default, the strongest that its proof gives."""

    @abstractmethod
    def player(self, pair: Pair) -> Player: ...

    @abstractmethod
    def not_tested(self) -> list[str]: ...

    @abstractmethod
    def script(self, pair: Pair) -> str:
        """Python that needs nothing of this package and defines `play(table, schema, folder)`.

        That returns the synthetic rows, and a dict of arrays with whatever else is released.
        """

    @property
    def code_key(self) -> str | None:
        """What keys its cached runs beside this package's own code; None if they must not be cached."""
        return ""

    @property
    def only_resumes(self) -> bool:
        """Whether cached runs go once a game is finished, because its code may change unseen."""
        return False

    @property
    def is_quick_to_start(self) -> bool:
        """Whether a short game is better played here than in worker processes."""
        return False

    @property
    def usual_relation(self) -> str:
        return ADD_REMOVE

    @property
    def least_rows(self) -> int:
        """The smallest table that it works on, where a hunt's usual ones are too small."""
        return 0

    def prepare(self, say: Callable[[str], None]) -> None:  # noqa: B027 (most need nothing)
        """Fetch what it needs before it can play, after saying what."""

    def why_this_claim(self, relation: str) -> list[str]:
        """Where the claim is not simply the budget that it was given."""
        return []

    def notes(self, relation: str) -> list[str]:
        """What a reader must know to understand a result."""
        return []

    def remedy(self, cause: str, pair: Pair) -> str | None:
        """For a finding with this cause, in the subject's own terms; None for the general advice."""
        return None

    def traced(self, cause: str) -> str | None:
        """Where in a public library's source such a finding comes from: empty if unknown, None for other subjects."""
        return None

    def untouched(self) -> "Subject | None":
        """The public library without our shortcut, on which a hunt confirms its findings."""
        return None

    def for_hunt(self) -> Self:
        """Itself, releasing all that it can."""
        return self

    def known_graph(self, pair: Pair) -> Graph | None:
        """Its marginals, if they are fixed and a release is their noisy counts and rows drawn from those."""
        return None

    def twin(self, pair: Pair) -> "Subject | None":
        """A fast and faultless simulation of it, on which an attack can be trained."""
        return None

    def _budget_and_options(self) -> dict[str, Any]:
        return {"epsilon": self.epsilon, "delta": self.delta} | (
            {"options": dict(self.options)} if self.options else {}
        )
