"""A table's file, read with the user's choice of which doubtful lines are records."""

from collections.abc import Collection, Sequence

from audit_core.errors import InputError
from audit_core.tables.files.doubtful_lines import doubtful_lines
from audit_core.tables.files.header import UnclearHeader
from audit_core.tables.files.line_numbers import Lines, read_lines, write_lines
from audit_core.tables.files.sheet import Limits, Sheet, last_line_of, read_sheet


class DoubtfulLines(InputError):
    """Some `lines` may be no records, and the user has not said. The message holds none of their values."""

    def __init__(self, message: str, lines: Sequence[int] = ()) -> None:
        super().__init__(message)
        self.lines = tuple(lines)


def read_records(
    content: bytes,
    limits: Limits,
    *,
    keep_lines: Lines | None,
    drop_lines: Lines | None,
    names: Collection[str],
    ask: bool,
) -> Sheet:
    """A file's sheet without `drop_lines`. Every doubtful line must be among those, or among `keep_lines`.

    To keep the header's line is to say that it holds the column names. Without `ask`, no line is doubtful.
    """
    limits.check_size(len(content))
    last_line = 0 if keep_lines is None and drop_lines is None else last_line_of(content)  # slow on a large file
    keep, drop = read_lines("keep-lines", keep_lines, last_line), read_lines("drop-lines", drop_lines, last_line)
    if keep & drop:
        raise InputError(f"A line cannot be both kept and dropped: {write_lines(keep & drop)}.")
    try:
        sheet = read_sheet(content, limits, kept=keep, names=names)
    except UnclearHeader as doubt:
        advice = f"If it does hold the names, say so (--keep-lines {write_lines([*keep, doubt.line])})."
        raise UnclearHeader(
            f"{doubt} {advice if ask else 'Give it the names of the real columns.'}", doubt.line
        ) from None
    if sheet.header_line in drop or any(line < sheet.header_line for line in keep):
        raise InputError(f"Line {sheet.header_line} is the header. Only the lines below it can be kept or dropped.")
    if kept_overlong := sheet.overlong & keep if ask else sheet.overlong:
        raise InputError(sheet.ragged_problem(min(kept_overlong)))
    if ask and (undecided := sorted(set(doubtful_lines(sheet)) - keep - drop)):
        raise DoubtfulLines(_question(sheet, undecided, keep, drop), undecided)
    return sheet.without(drop) if drop else sheet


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
