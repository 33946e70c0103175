"""Answering the auditor: fit the code on a table, or replay a fit that was kept, and say what happened."""

from __future__ import annotations
import __future__

import base64
import copy
import pickle
import shutil
import sys
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from . import accounts, echoes, hooks, importing, nudges, releases, sites, switches, terms
from .fit import Fit, Plan, tracing
from .moves import Moves
from .rewriting import compile_traced
from .sources import PREPARATIONS, streams, system
from .sources import numpy as numpy_source


class Tracer:
    """`host` is the module that loads, calls and encodes a user's code for a game."""

    def __init__(self, host: Any, setup: dict[str, Any]) -> None:
        self._host, self._setup = host, setup
        hooks.install()
        unpickling = {"cloudpickle.cloudpickle": importing.rewrite_unpickled(setup["sources"])}
        importing.install(setup["own_modules"], PREPARATIONS | unpickling)
        # The host compiles the user's file itself, with annotations left unevaluated.
        host.compile = partial(compile_traced, flags=__future__.annotations.compiler_flag)
        self._wire = host.load_wire()
        if setup["is_built_in"]:
            sys.path[:0] = setup["search_path"]
        self._play = pickle.loads(base64.b64decode(setup["code"])) if setup["is_built_in"] else host.load_play(setup)
        self._tables: dict[str, Any] = {}
        self._kept: dict[str, Fit] = {}
        self._shifts: dict[int, Any] = {}

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        """A request with no table ends the work on a Pair."""
        if "table" not in request:
            self._tables, self._kept, self._shifts = {}, {}, {}
            providers: dict[str, list[str]] = metadata.packages_distributions() if request["versions"] else {}  # type: ignore[assignment]
            return {"versions": self._host.versions(providers) if providers else {}}
        for name, table in request["tables"].items():
            self._tables[name] = self._opened(table)
        record = self._kept.get(request["against"])
        fit = Fit(request["seed"], record, self._plan(record, request))
        fit.table_rows, fit.target = request["table_rows"], request["target"]
        try:
            self._run(fit, request)
        except self._host.WrongReturn as wrong:
            return {"wrong": str(wrong)}
        account = accounts.of_fit(fit, with_events=bool(request["keep"]))
        if record:
            moves = Moves(fit)
            account |= accounts.of_replay(record, fit, moves)
            if request["nudged_value"]:
                account["echo"] = echoes.echo(record, fit)
            if request["is_neighbour"]:
                self._shifts = moves.shifts
        if request["keep"]:
            self._kept[request["keep"]], fit.record = fit, None
            for event in fit.events:
                event.twin = None
        return account

    def _opened(self, table: Any) -> Any:
        if self._setup["is_built_in"]:
            return self._play(*pickle.loads(base64.b64decode(table)))  # pickled a moment ago by the auditor
        return self._wire["decode_table"](table)

    def _plan(self, record: Fit | None, request: dict[str, Any]) -> Plan:
        plan = Plan(redrawn=frozenset(request["redrawn"]), steered=dict(request["steered"]))
        plan.left_out = frozenset(request["left_out"])
        if request["held_until"] is not None:
            plan.held_until = request["held_until"]
        if record and request["nudge"]:
            plan.offsets = nudges.offsets(record, self._shifts, request["nudged_sites"], request["nudge"])
            plan.holds_maxima = request["nudge"] == terms.VEILED
        if record and request["nudged_value"]:
            plan.offsets = nudges.offset_of_one(record, *request["nudged_value"])
        return plan

    def _run(self, fit: Fit, request: dict[str, Any]) -> None:
        folder, table = Path(request["folder"]), self._tables[request["table"]]
        folder.mkdir()
        system.forget_ended_workers()
        numpy_source.fresh_entropy.add(repr(request["seed"]))
        rng, shared = np.random.default_rng(request["seed"]), np.random.mtrand._rand
        if getattr(shared, "_is_fresh", False):  # a seed that the code has given it stays
            shared.seed(fit.entropy.integers(2**32, size=4))
            streams.restart(shared, is_fresh=True)
        if self._setup["is_built_in"]:
            play = partial(table, rng)
        else:
            offered = {**copy.deepcopy(request["offered"]), "rng": rng, "folder": folder}
            play = partial(self._play, table.copy(), request["rows"], offered)
        try:
            fit.release = self._released(fit, play)
            for path in sorted(folder.rglob("*")):
                content = path.read_bytes() if path.is_file() else b""
                fit.release.files[path.relative_to(folder).as_posix()] = releases.digest(content)
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _released(self, fit: Fit, play: Any) -> releases.Release:
        try:
            with tracing(fit):
                returned = play()
        except BaseException as error:  # a panic in compiled code is no Exception
            return releases.Release(error=(type(error).__name__, str(error)), where=sites.raised_at(error))
        where = list(switches.last_return)
        if self._setup["is_built_in"]:
            files = {name: releases.digest(content) for name, content in returned.pop("files").items()}
            return releases.Release(returned, files, where=where)
        try:
            encoded = self._host.encode_release(returned, self._wire)
        except self._host.WrongReturn:
            raise
        except Exception as error:
            raise self._host.WrongReturn(f"a table that cannot be read ({type(error).__name__})") from None
        if "oversize" in encoded:
            raise self._host.WrongReturn(encoded["oversize"])
        content = {**releases.decoded(encoded | {"measured": []}), "measured": np.array(encoded["measured"])}
        content["row_count"] = max((len(column["data"]) for _, column in content["rows"]), default=0)
        return releases.Release(content, where=where)
