"""Bins for a table that is to be published. A finding's script takes this file's source."""

from typing import Any

import numpy as np

MOST_BINS = 32


def edges_of(column: dict[str, Any]) -> list[float]:
    """As declared, or else of equal width. A whole number has a bin of its own if there are few enough."""
    is_whole, low = column.get("whole", False), column["min"]
    edges = np.array(column.get("edges") or np.linspace(low, max(column["max"], low + 1e-6), MOST_BINS + 1), float)
    if is_whole:  # the last edge lies beyond the greatest number, since a value is drawn below it
        edges = np.unique(np.ceil([*edges[:-1], column["max"] + 1]))
    return edges.tolist()


def with_edges(schema: dict[str, Any]) -> dict[str, Any]:
    """The same description, with edges for every column of numbers."""
    return {
        name: column | {"edges": edges_of(column)} if column["type"] == "number" else column
        for name, column in schema.items()
    }
