"""What is known about a public library: how to install it, what it claims, and why it leaks where it does."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from audit_core.option_text import Option

# The kinds of finding that a domain taken from the data can give.
DOMAIN_KINDS = ("values", "constant column", "missing values")


@dataclass(frozen=True, kw_only=True)
class Algorithm:
    claim: str  # "zcdp", "approx", or "pure" for δ = 0
    has_shortcut: bool = False  # whether our inference stands in for its own, unless the option stock is true
    seconds: float = 0.1  # of CPU time for a run of a hunt, roughly. A survey shares out its time by this
    least_rows: int = 0
    caveat: str = ""  # what is known of it that a survey's verdict does not say


@dataclass(frozen=True, kw_only=True)
class Cause:
    """A leak that was traced in the library's source. It explains findings of these `kinds`, where `when` holds."""

    kinds: Collection[str]
    source: str
    remedy: str
    warning: str = ""  # where the library itself warns of it
    when: Mapping[str, Collection[Option]] = field(default_factory=dict)  # by option, or by "algorithm"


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
        return (self.folder / "pins.txt").read_text(encoding="utf-8").split()

    @property
    def version(self) -> str:
        return next(pin.partition("==")[2] for pin in self.pins if pin.startswith(f"{self.distribution}=="))

    def cause_of(self, kind: str, settings: Mapping[str, Any]) -> Cause | None:
        settings = {**self.defaults, **settings}
        fitting = (
            cause for cause in self.causes if all(settings.get(name) in values for name, values in cause.when.items())
        )
        return next((cause for cause in fitting if kind in cause.kinds), None)
