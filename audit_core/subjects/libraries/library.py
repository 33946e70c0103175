"""What is known about a public library: how to install it, what it claims, and why it leaks where it does."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from audit_core.subjects.base import Subject
from audit_core.subjects.leaks import LeakKind
from audit_core.subjects.option_text import Option
from audit_core.tables.pair import Pair

SHORTCUT = (
    "Our code fits the graphical model to the noisy counts, in place of the library's mirror descent. "
    "Selection scores its candidates against that fit, so our inference feeds selection too."
)
NO_REMEDY = "The survey of libraries has the calls of this library that came out clean, if any did."


@dataclass(frozen=True, kw_only=True)
class Environment:
    """What is installed for a library, or for those of its algorithms that need more."""

    pins_file: str = "pins.txt"  # in the library's folder, with every package
    megabytes: int  # on disk, roughly
    is_large: bool = False  # then it is downloaded only with the user's consent
    wants_cpu_torch: bool = False  # its pins leave out the gigabytes that PyTorch's usual build needs


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The library's part of a script from `recipe.py`."""

    imports: str
    synthesize: str  # defines synthesize(codes, sizes), which may use EPSILON, DELTA and ROWS. <rho> is filled in
    share_of_delta_for_keys: float = 0.0  # which <rho> leaves room for


@dataclass(frozen=True, kw_only=True)
class Algorithm:
    """One of a library's generators."""

    claim: Literal["zcdp", "approx", "pure"]  # the last is for δ = 0
    has_shortcut: bool = False  # whether our inference stands in for its own, unless the option stock is true
    weight: float = 1.0  # a survey shares out its time by this
    is_slow: bool = False  # then a survey traces it briefly, and hunts only until its first proof
    least_rows: int = 0  # that a fit needs
    least_rows_without_schema: int = 0  # if it needs more to find a table's bounds for itself
    caveat: str = ""  # what is known of it that a survey's verdict does not say
    departures: tuple[str, ...] = ()  # from the first documented call, beyond those of the whole library
    invites_pickling: bool = False  # though the library as a whole does not
    environment: Environment | None = None  # in place of the library's
    class_name: str = ""  # stands for {} in the library's calls
    recipe: Recipe | None = None  # its adjusted call as code
    default_recipe: Recipe | None = None  # its first documented call, if that came out clean

    def rows_needed(self, options: Mapping[str, Option]) -> int:
        """No made-up table is smaller. Some leaks show only in tiny ones, so this is as few as can be."""
        return max(self.least_rows, 0 if options.get("public_schema") else self.least_rows_without_schema)


@dataclass(frozen=True, kw_only=True)
class Promise:
    """What a library's own documentation claims."""

    quotation: str
    where: str
    relation: str | None = None  # None if it does not say which tables are neighbours


@dataclass(frozen=True, kw_only=True)
class Cause:
    """A leak that was traced to a line of the library. It explains findings of these `kinds`, if `when` holds."""

    kinds: Collection[LeakKind]
    line: str  # FILE:LINE, from the folder in which the library is installed
    code: str  # a part of that line, by which a test holds `line` to the pinned version
    what: str
    remedy: str = NO_REMEDY  # one is given only if a run with it came out clean
    warning: str = ""  # where the library itself documents it
    script: str = ""  # a few lines that show it on the untouched library, and end in an assertion of the leak
    when: Mapping[str, Collection[Option]] = field(default_factory=dict)  # by option, "algorithm" or the like

    @property
    def source(self) -> str:
        """The line, and what it does."""
        return f"{self.line} {self.what}"


@dataclass(frozen=True, kw_only=True)
class Library:
    """Its `folder` holds its pins, and adapter.py with `fit_and_sample` and `synthesize`."""

    name: str
    folder: Path
    distribution: str
    python: str = "3.11"
    environment: Environment
    algorithms: Mapping[str, Algorithm]
    promise: Promise
    calibrated_for: str  # the relation for which its noise is sized
    claim_source: str  # where its source shows that
    call: str  # the first one in its documentation, which is what "defaults" means
    departures: tuple[str, ...] = ()  # of our adapter from that call
    default_departures: tuple[str, ...] = ()  # and those that the adjusted call does not share
    saves: str
    adjusted_saves: str = ""  # in place of that, if the adjusted call saves something else
    invites_pickling: bool = False  # its documentation or its interface offers to save the fitted object
    defaults: Mapping[str, Option] = field(default_factory=dict)  # the adapter's options
    defaults_take_schema: bool = True  # whether it gets labels, ranges or gaps even without the option public_schema
    share_of_delta_for_keys: float = 0.0  # that it needs beside its ρ, to choose labels for itself
    takes_only_codes: bool = False  # so that its adapter always encodes the table
    adjusted: Mapping[str, Option] = field(default_factory=dict)  # those that a careful user changes
    adjusted_call: str = ""  # what those options do, in the library's own terms
    causes: tuple[Cause, ...] = ()

    @property
    def relation(self) -> str:
        """The one that it is held to: that of its documentation or, where that is silent, of its noise."""
        return self.promise.relation or self.calibrated_for

    @property
    def pins(self) -> list[str]:
        """Every package of its environment, as NAME==VERSION. A marker may follow a semicolon."""
        return (self.folder / self.environment.pins_file).read_text(encoding="utf-8").split()

    @property
    def version(self) -> str:
        """The one that is pinned."""
        return next(pin.partition("==")[2] for pin in self.pins if pin.startswith(f"{self.distribution}=="))

    def departures_of(self, algorithm: str, options: Mapping[str, Option]) -> list[str]:
        """All the ways in which this call departs from the library's documentation."""
        of_defaults = () if options.get("public_schema") else self.default_departures
        return [*self.departures, *of_defaults, *self.algorithms[algorithm].departures]

    def for_algorithm(self, name: str) -> "Library":
        """The same, with the environment that this algorithm runs in."""
        environment = self.algorithms[name].environment
        return replace(self, environment=environment) if environment else self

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
