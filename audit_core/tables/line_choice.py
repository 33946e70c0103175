"""A table's file, read with the user's choice of which doubtful lines are records."""

from collections.abc import Sequence

from audit_core.checks import InputError
from audit_core.tables.doubtful import doubtful_lines
from audit_core.tables.line_numbers import Lines, read_lines, write_lines
from audit_core.tables.sheet import Sheet


class DoubtfulLines(InputError):
    """Some `lines` may be no records, and the user has not said. The message holds none of their values."""

    def __init__(self, message: str, lines: Sequence[int] = ()) -> None:
        super().__init__(message)
        self.lines = tuple(lines)


def records_of(sheet: Sheet, *, keep_lines: Lines | None = None, drop_lines: Lines | None = None) -> Sheet:
    """The sheet without `drop_lines`. Every doubtful line must be among those, or among `keep_lines`."""
    keep = read_lines("keep-lines", keep_lines, sheet.last_line)
    drop = read_lines("drop-lines", drop_lines, sheet.last_line)
    if keep & drop:
        raise InputError(f"A line cannot be both kept and dropped: {write_lines(keep & drop)}.")
    if sheet.header_line in drop or min(keep, default=sheet.last_line) <= sheet.header_line:
        raise InputError(f"Line {sheet.header_line} is the header. Only the lines below it can be kept or dropped.")
    if kept_overlong := keep & sheet.overlong:
        raise InputError(sheet.ragged_problem(min(kept_overlong)))
    if undecided := sorted(set(doubtful_lines(sheet)) - keep - drop):
        raise DoubtfulLines(_question(sheet, undecided, keep, drop), undecided)
    return sheet.without(drop)


def _question(sheet: Sheet, lines: list[int], keep: set[int], drop: set[int]) -> str:
    """The options that it offers include the choices already made, since an option is given only once."""
    dropping, keeping = (
        f"(--drop-lines {write_lines([*drop, *lines])})",
        f"(--keep-lines {write_lines([*keep, *lines])})",
    )
    if len(lines) == 1:
        question = (
            f"Line {lines[0]} does not fit the other lines: it may be a total, a note or a row of units. "
            f"Drop it {dropping}, or keep it if it is a record {keeping}."
        )
    else:
        question = (
            f"Lines {write_lines(lines).replace(',', ', ')} do not fit the other lines: they may be totals, notes or "
            f"units. Drop them {dropping}, or keep those that are records {keeping}."
        )
    if ragged := [line for line in lines if line in sheet.ragged]:
        return f"{question} {sheet.ragged_problem(ragged[0])}"
    return question
