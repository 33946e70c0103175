"""What every Subject offers: its settings, its Claim and its scope. And it plays.

What only some subjects have stands elsewhere: a known algorithm in `marginals/subject.py`, and a public library's
causes and untouched code in `libraries/library.py`.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from audit_core.errors import check_between, check_count, check_probability
from audit_core.limits import EPSILON_RANGE, MAX_SYNTHETIC_ROWS
from audit_core.privacy.claims import Claim
from audit_core.subjects.option_text import Option
from audit_core.subjects.releases import Batch, Release
from audit_core.tables.pair import Pair


@dataclass(frozen=True)
class Provenance:
    """What played some runs, where that was not this package and its own environment alone."""

    versions: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, Sequence[int]] = field(default_factory=dict)  # each one's size and time of change


@dataclass(frozen=True, kw_only=True)
class Reuse:
    """When runs that were played before may stand in for new ones."""

    key: str | None = ""  # what they depend on beside this package's own code; None if they must not be cached
    only_resumes: bool = False  # they go once a game is finished, because its code may change unseen
    follows_seed: bool = False  # the same game always gives the same runs


@dataclass(kw_only=True)
class Scope:
    """What a reader must know about any result on a Subject."""

    evidence_about: str
    caveats: list[str] = field(default_factory=list)  # why the claim is not simply the budget that it was given
    notes: list[str] = field(default_factory=list)
    not_tested: list[str] = field(default_factory=list)


class Player(ABC):
    """A Subject set up on a Pair. Making one checks the limits, but loads and starts nothing."""

    batched = False  # whether a chunk is asked for in one call; otherwise each run has its own call and seed
    starts_at_once = False  # whether it loads nothing slow, so that a short game needs no worker process
    seconds_per_run: float | None = None  # rough, and never measured: it sizes chunks, and so decides seeds

    @abstractmethod
    def release(self, member: int, count: int, rng: np.random.Generator) -> Batch | Sequence[Release]:
        """Fit `count` times, to the table with the target if `member` is 1 and to the one without it if 0."""

    def rest(self) -> Provenance:
        """Called after each chunk. Whatever holds the tables outside this object must let go of them."""
        return Provenance()

    def is_quicker_than(self, seconds: float) -> bool:
        """Whether one run is known to take less than this."""
        return self.seconds_per_run is not None and self.seconds_per_run < seconds


@dataclass(frozen=True, kw_only=True)
class Subject(ABC):
    """The thing audited, with the budget that it is given and its other `options`."""

    epsilon: float = 1.0
    delta: float = 0.01
    synthetic_rows: int = 50
    options: tuple[tuple[str, Option], ...] = ()
    per_person: bool = False  # it is held to its budget for all of a person's rows together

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
    def takes_codes(self) -> bool:
        """Whether tables must be binned into integer codes for it."""

    @property
    @abstractmethod
    def identity(self) -> tuple[object, ...]:
        """With the budget and the Pair, this seeds the runs and keys the cache. It is the same on every machine."""

    @property
    @abstractmethod
    def reuse(self) -> Reuse:
        """When its earlier runs may be used again."""

    @property
    def literals(self) -> frozenset[str]:
        """The strings and names that stand in a user's source. A result may repeat those."""
        return frozenset()

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """The keyword arguments of `audit` that name it."""

    def claim(self, relation: str, kind: str = "") -> Claim:
        """Its promise under `relation`: of that `kind` or, by default, the strongest that its proof gives."""
        claim = self._promise(relation, kind)
        return replace(claim, per_person=True) if self.per_person else claim

    @abstractmethod
    def _promise(self, relation: str, kind: str) -> Claim:
        """`claim`, but for the unit."""

    @abstractmethod
    def scope(self, relation: str) -> Scope:
        """What a result under that relation is about, and what it leaves out."""

    @abstractmethod
    def player(self, pair: Pair) -> Player:
        """Raises InputError if it cannot play these tables."""

    @abstractmethod
    def script(self, pair: Pair) -> str:
        """Python that needs nothing of this package and defines `play(table, schema, folder)`.

        That returns the synthetic rows, and a dict of arrays with whatever else is released.
        """

    def sized_for(self, pair: Pair) -> Self:
        """With releases of the size that this Pair asks for, if it does."""
        return replace(self, synthetic_rows=pair.synthetic_rows) if pair.synthetic_rows else self

    def _budget_and_options(self) -> dict[str, Any]:
        settings: dict[str, Any] = {"epsilon": self.epsilon, "delta": self.delta}
        if self.options:
            settings["options"] = dict(self.options)
        return settings
