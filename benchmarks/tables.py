"""Markdown tables, printed a row at a time."""


def row(*cells: object) -> None:
    """Print one row at once, so that a long benchmark shows its progress."""
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def header(*titles: str) -> None:
    """Start a table: a blank line, the titles and the rule under them."""
    print()
    row(*titles)
    print("|---" * len(titles) + "|")
