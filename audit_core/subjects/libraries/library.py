"""What is known about a public library: how to install it, what it claims, and why it leaks where it does."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from audit_core.option_text import Option
from audit_core.subjects.base import Subject
from audit_core.subjects.leaks import LeakKind
from audit_core.tables.pair import Pair


@dataclass(frozen=True, kw_only=True)
class Algorithm:
    """One of a library's generators."""

    claim: str  # "zcdp", "approx", or "pure" for δ = 0
    has_shortcut: bool = False  # whether our inference stands in for its own, unless the option stock is true
    seconds: float = 0.1  # of CPU time for a run of a hunt, roughly. A survey shares out its time by this
    least_rows: int = 0
    caveat: str = ""  # what is known of it that a survey's verdict does not say


@dataclass(frozen=True, kw_only=True)
class Cause:
    """A leak that was traced in the library's source. It explains findings of these `kinds`, where `when` holds."""

    kinds: Collection[LeakKind]
    source: str
    remedy: str
    warning: str = ""  # where the library itself warns of it
    when: Mapping[str, Collection[Option]] = field(default_factory=dict)  # by option, "algorithm" or the like


@dataclass(frozen=True, kw_only=True)
class Library:
    """Its `folder` holds pins.txt, with every package of its environment, and adapter.py, with `synthesize`."""

    name: str
    folder: Path
    distribution: str
    python: str = "3.11"
    megabytes: int  # on disk, roughly
    algorithms: Mapping[str, Algorithm]
    relation: str
    claim_source: str
    saves: str
    defaults: Mapping[str, Option] = field(default_factory=dict)  # the adapter's options
    safe: Mapping[str, Option] = field(default_factory=dict)  # those that a careful user changes
    causes: tuple[Cause, ...] = ()

    @property
    def pins(self) -> list[str]:
        """Every package of its environment, as NAME==VERSION."""
        return (self.folder / "pins.txt").read_text(encoding="utf-8").split()

    @property
    def version(self) -> str:
        """The one that is pinned."""
        return next(pin.partition("==")[2] for pin in self.pins if pin.startswith(f"{self.distribution}=="))

    def cause_of(self, kind: LeakKind, settings: Mapping[str, Any]) -> Cause | None:
        """The first of its causes that explains this kind of leak under these settings."""
        settings = {**self.defaults, **settings}
        fitting = (
            cause for cause in self.causes if all(settings.get(name) in values for name, values in cause.when.items())
        )
        return next((cause for cause in fitting if kind in cause.kinds), None)


class PublicLibrary(ABC):
    """What a Subject adds if it is an algorithm of a public library. A finding then names that library's code."""

    @property
    @abstractmethod
    def library(self) -> Library:
        """What is known about it."""

    @property
    @abstractmethod
    def algorithm(self) -> str:
        """One of the library's `algorithms`."""

    @abstractmethod
    def prepare(self, say: Callable[[str], None]) -> None:
        """Install it if need be, after saying what will be downloaded."""

    @abstractmethod
    def untouched(self) -> Subject | None:
        """The same without our shortcut, on which a hunt confirms its findings. None if there is no shortcut."""

    @abstractmethod
    def cause_of(self, kind: LeakKind, pair: Pair, pair_kind: str) -> Cause | None:
        """The place in its source that is known to give this kind of leak on these tables, if one is."""
