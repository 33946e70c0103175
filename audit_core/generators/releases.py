"""What a generator hands to the world, and the Protocol that every generator follows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from audit_core.arrays import Array, Floats, Ints


class Halt(Exception):
    """The generator cannot go on: it hung, crashed or returned something that is no release."""

    def __init__(self, message: str, *, hang: bool = False) -> None:
        super().__init__(message)
        self.hang = hang


@dataclass(frozen=True, kw_only=True)
class Release:
    """One run. An exception is a release too, with nothing in it but `error`."""

    rows: dict[str, Array] = field(default_factory=dict)  # by column
    types: dict[str, str] = field(default_factory=dict)
    graph: tuple[str, ...] = ()  # labels of the selected marginals
    model: dict[str, Floats] = field(default_factory=dict)
    measured: dict[str, Floats] = field(default_factory=dict)
    log_likelihood_ratio: float | None = None  # of the measurements, where their noise is known
    error: str = ""  # the exception's type
    message: str = ""  # its text, which may quote data and so is never stored
    printed: bool = False


@dataclass(frozen=True, kw_only=True)
class Batch:
    """Many runs of one shape. The first axis of every array is the run."""

    columns: tuple[str, ...]
    rows: Ints  # run × column × row
    measured: dict[str, Floats]

    def take(self, runs: slice | Ints) -> "Batch":
        measured = {label: values[runs] for label, values in self.measured.items()}
        return Batch(columns=self.columns, rows=self.rows[runs], measured=measured)

    def __iter__(self) -> Iterator[Release]:
        for run, rows in enumerate(self.rows):
            yield Release(
                rows=dict(zip(self.columns, rows, strict=True)),
                measured={label: values[run] for label, values in self.measured.items()},
            )


class Generator(Protocol):
    @property
    def batched(self) -> bool:
        """Whether a chunk is asked for in one call. Otherwise each run gets its own call and seed."""

    @property
    def seconds_per_run(self) -> float | None:
        """A rough cost that depends on the Scenario alone, or None. It sizes chunks and time estimates."""

    def release(self, member: int, count: int, rng: np.random.Generator) -> Batch | Sequence[Release]: ...


def clique_label(columns: Sequence[str]) -> str:
    """AB for one-letter columns, as in the paper's runs; otherwise a form that names cannot blur."""
    if all(len(name) == 1 and name.isalpha() for name in columns):
        return "".join(columns)
    return f"[{' × '.join(columns)}]"
