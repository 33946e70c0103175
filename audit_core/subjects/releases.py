"""A Release: all that one run lets out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from audit_core.arrays import Array, Floats, Ints

# Numbers that an attacker who knows both tables can work out from a model's measurements.
LIKELIHOOD_RATIO = "log_likelihood_ratio"
SELECTED, SPENT, REVEALED = "selected_", "spent_on_", "revealed_by_"
LEVELS_OF = "bins or levels of "  # and a column's name: how many a model has for it


class Halt(Exception):
    """The subject cannot go on: it hung, crashed or returned something that is no release.

    At the very first run that is an error in the input, unless it `is_undecided`: then the result is inconclusive.
    """

    def __init__(self, message: str, *, is_undecided: bool = False) -> None:
        super().__init__(message)
        self.is_undecided = is_undecided


@dataclass(frozen=True, kw_only=True, repr=False)
class Release:
    """One run, exactly as it was returned. An exception is a release too, beside any files written before it."""

    rows: Sequence[tuple[str, Array]] = ()  # each column with its name, which need not be unique
    types: Sequence[str] = ()
    index: Sequence[Array] = ()  # its levels; none for 0, 1, 2, …
    remarks: str = ""  # any other text that came with the rows
    model: Mapping[str, Floats] = field(default_factory=dict)
    measured: Mapping[str, Floats] = field(default_factory=dict)
    derived: Mapping[str, float] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)
    unread: str = ""  # what could not be carried over
    error: str = ""  # the exception's type
    message: str = ""  # its text, which may quote private data and so is never stored
    raised_at: str = ""
    printed: bool = False


@dataclass(frozen=True, kw_only=True)
class Batch:
    """Many runs of one shape, on a coded Schema. The first axis of every array is the run."""

    rows: Ints  # run × column × row
    measured: dict[str, Floats]
    derived: dict[str, Floats] = field(default_factory=dict)

    def take(self, runs: slice | Ints) -> "Batch":
        """Only these runs."""
        measured, derived = (
            {name: values[runs] for name, values in part.items()} for part in (self.measured, self.derived)
        )
        return Batch(rows=self.rows[runs], measured=measured, derived=derived)


def clique_label(columns: Sequence[str]) -> str:
    """AB for one-letter columns, as in the paper's runs; otherwise a form that names cannot blur."""
    if all(len(name) == 1 and name.isalpha() for name in columns):
        return "".join(columns)
    return f"[{' × '.join(columns)}]"
