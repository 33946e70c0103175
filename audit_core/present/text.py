"""Results as text for a terminal."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from audit_core.present.shared_fields import Repeatable


def section(title: str, lines: list[str]) -> list[str]:
    """A list under its title, after a blank line. Nothing if it is empty."""
    return ["", title, *(f"  - {line}" for line in lines)] if lines else []


def aligned(rows: list[dict[str, str]], indent: str = "  ") -> list[str]:
    """A table: its columns' titles, and then a line for each row. Nothing if it has no rows."""
    cells = [list(rows[0]), *(list(row.values()) for row in rows)] if rows else []
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def printable(lines: list[str]) -> str:
    """Column names and messages are users' text: none of it may steer the terminal."""
    return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)


def ending(result: "Repeatable") -> list[str]:
    """The notes, and what was not tested."""
    return [*section("Notes", result.notes), *section("Not tested", result.not_tested)]
