"""A library's adapter, run in a host in the library's own environment."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from audit_core.subjects.base import Player, Provenance
from audit_core.subjects.hosted.code import load_code
from audit_core.subjects.hosted.subject import Hosted
from audit_core.subjects.libraries.environments import python_for
from audit_core.subjects.libraries.in_host.public_schema import with_fine_edges
from audit_core.subjects.libraries.library import Library
from audit_core.subjects.option_text import Option
from audit_core.subjects.releases import Batch, Release
from audit_core.tables.pair import Pair

IN_HOST = Path(__file__).with_name("in_host")


class _Adapter(Hosted):
    """For a user's table it is given fine bins, so that the code that is traced is also fit to release."""

    def offered(self, pair: Pair) -> dict[str, Any]:
        request = super().offered(pair)
        if pair.private:
            request["offered"]["schema"] = with_fine_edges(request["offered"]["schema"])
        return request


def hosted_adapter(
    library: Library, arguments: Mapping[str, Option], *, python: str, timeout: float, load_id: str
) -> Hosted:
    """On this machine, which on a cluster is a worker's. With no `python`, the environment is built if need be."""
    adapter = f"{library.folder / 'adapter.py'}:synthesize"
    code = load_code("synthesizer", adapter, python=python or str(python_for(library)), timeout=timeout)
    code = replace(
        code,
        search_path=(str(IN_HOST), str(library.folder)),
        load_id=load_id,
        is_pinned=not python,
        is_users=False,
        shortcut="",
    )
    return _Adapter(options=tuple(arguments.items()), code=code, style="synthesizer")


class HostedOnFirstUse(Player):
    """Making a Player must install nothing, so the host is asked for only when a run is."""

    def __init__(self, hosted: Callable[[], Hosted], pair: Pair) -> None:
        self._hosted, self._pair = hosted, pair

    @cached_property
    def _player(self) -> Player:
        return self._hosted().player(self._pair)

    def release(self, member: int, count: int, rng: np.random.Generator) -> Batch | Sequence[Release]:
        return self._player.release(member, count, rng)

    def rest(self) -> Provenance:
        return self._player.rest()
