"""Runs a user's code in a process of its own, speaking lines of JSON.

It is started as a script, perhaps by an interpreter that has NumPy and pandas but not this
project, so it imports nothing of the project and keeps to syntax that older Pythons read.
"""

from __future__ import annotations
import __future__

import base64
import copy
import functools
import inspect
import json
import os
import pickle
import platform
import re
import runpy
import sys
import threading
import time
import traceback
import types
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

OFFERED = ("epsilon", "delta", "schema", "rng", "folder")
_LAZY_ANNOTATIONS = __future__.annotations.compiler_flag


class Unusable(Exception):
    """The code has loaded, but is not of a form that can be audited. The text is our own."""


_version_of = functools.lru_cache(metadata.version)


def versions(providers: dict[str, list[str]]) -> dict[str, str]:
    """Of Python, and of the distributions that provide the modules imported so far."""
    names = {name for module in list(sys.modules) for name in providers.get(module, ())}
    return {"python": platform.python_version(), **{name: _version_of(name) for name in sorted(names)}}


def _load(setup: dict[str, Any], compile_: Callable[..., Any]) -> Callable[[], Any]:
    """A way to the user's object. One with state of its own comes anew each time, so that runs are independent."""
    code = base64.b64decode(setup["code"])
    if not setup["path"]:
        loaded = pickle.loads(code)  # pickled a moment ago by the auditing process, from a live object
        return (lambda: pickle.loads(code)) if _is_instance(loaded) else (lambda: loaded)
    module = sys.modules["audited_mechanism"] = types.ModuleType("audited_mechanism")
    module.__file__ = setup["path"]
    exec(compile_(code, setup["path"], "exec", flags=_LAZY_ANNOTATIONS, dont_inherit=True), module.__dict__)
    found = getattr(module, setup["name"], None)
    if _is_instance(found):
        raise Unusable("it is an object already made, whose runs would share its state. Name its class instead")
    if not callable(found):
        raise Unusable(f"the file defines no function {setup['name']!r}, and no such class")
    return lambda: found


def _is_instance(loaded: Any) -> bool:
    return not isinstance(loaded, type) and hasattr(loaded, "fit") and hasattr(loaded, "sample")


def _as_mechanism(get: Callable[[], Any], options: dict[str, Any]) -> Callable[..., Any]:
    if isinstance(get(), type):
        raise Unusable("it is a class, so give it as the synthesizer, not as the mechanism")
    try:
        inspect.signature(get()).bind_partial(*range(5))
    except TypeError:
        raise Unusable(
            "it must take (data, domain, epsilon, delta, rng). If it takes a raw table, give it as the synthesizer"
        ) from None
    except ValueError:  # a compiled function may not tell its signature
        pass

    def play(table: Any, rows: int, offered: dict[str, Any]) -> Any:
        domain = {name: len(column["labels"]) for name, column in offered["schema"].items()}
        return get()(table, domain, offered["epsilon"], offered["delta"], offered["rng"], **options)

    return play


def _as_synthesizer(get: Callable[[], Any], options: dict[str, Any]) -> Callable[..., Any]:
    loaded = get()
    is_class, is_made = isinstance(loaded, type), _is_instance(loaded)
    if is_class and not (hasattr(loaded, "fit") and hasattr(loaded, "sample")):
        raise Unusable("a class needs the methods fit(table) and sample(rows)")
    if is_made and options:
        raise Unusable("an object that is already made takes no options. Pass its class")
    signature = inspect.Signature() if is_made else inspect.signature(loaded)
    declared = [name for name in OFFERED if name in signature.parameters and name not in options]
    try:
        signature.bind(*([] if is_class or is_made else [None]), **dict.fromkeys(declared), **options)
    except TypeError as error:
        raise Unusable(f"{error}. It may declare {', '.join(OFFERED)}, and is passed each option") from None

    def play(table: Any, rows: int, offered: dict[str, Any]) -> Any:
        arguments = {**{name: offered[name] for name in declared}, **options}
        if not (is_class or is_made):
            return loaded(table, **arguments)
        model = get() if is_made else loaded(**arguments)
        model.fit(table)
        return model.sample(rows)

    vars(play)["declared"] = [*declared, *["rows"] * (is_class or is_made)]
    return play


class Play:
    """The user's code, in any of its forms, as a function of a table, a number of rows and what it is offered."""

    def __init__(self, setup: dict[str, Any], surroundings: Any, compile_: Callable[..., Any] = compile) -> None:
        self._setup, self._surroundings, self._compile = setup, surroundings, compile_
        self._is_script = setup["arguments"] is not None
        self._stand_ins = load_beside("stand_ins.py")["StandIns"](setup)
        surroundings.stand_in = self._stand_ins.path_for
        sys.path[:0] = setup["search_path"]
        with surroundings.loading():
            if setup["shortcut"]:
                _take_shortcut(setup)
            self._modules = set(sys.modules)
            self._play = self._loaded()
        self.declared: list[str] = list(getattr(self._play, "declared", OFFERED))

    def _loaded(self) -> Any:
        setup = self._setup
        if self._is_script:
            return load_beside("script_runner.py")["as_play"](setup, self._compile, self._stand_ins, self._surroundings)
        adapt = _as_mechanism if setup["takes_codes"] else _as_synthesizer
        return adapt(_load(setup, self._compile), setup["options"])

    def load_anew(self) -> None:
        """So that the user's own modules forget what they have kept from earlier fits."""
        for name in set(sys.modules) - self._modules:
            if self._surroundings.is_users_file(getattr(sys.modules[name], "__dict__", {}).get("__file__")):
                del sys.modules[name]
        self._modules = set(sys.modules)
        if not self._is_script:
            self._play = self._loaded()

    def __call__(self, table: Any, rows: int, offered: dict[str, Any]) -> Any:
        """Code that has read the table's file may have kept something of it, so it is loaded for each fit."""
        self._stand_ins.hold(table, copy.deepcopy(offered["schema"]))
        try:
            if self._is_script or self._stand_ins.was_asked:
                self.load_anew()
            return self._play(table if self._is_script else table.copy(), rows, offered)
        finally:
            self._stand_ins.let_go()

    def objection(self, columns: list[str], *, has_failed: bool) -> dict[str, Any]:
        """The reply that ends the audit, if the code got its table by another way than from us."""
        if place := self._surroundings.table_read_at(columns):
            return {"table_read_at": place}
        is_given = self._stand_ins.was_asked or "{data}" in " ".join(self._setup["arguments"] or ())
        return {"unread_table": True} if self._is_script and not (is_given or has_failed) else {}


def _take_shortcut(setup: dict[str, Any]) -> None:
    libraries = Path(__file__).parents[1] / "libraries"
    sys.path.append(str(libraries / "in_host"))
    with suppress(ImportError):  # the code only names it
        apply = runpy.run_path(str(libraries / setup["shortcut"] / "shortcut.py"))["apply"]
        apply(only_few_iterations=setup["only_few_iterations"])


def load_beside(name: str) -> dict[str, Any]:
    """What a file in this folder defines, by name."""
    return runpy.run_path(str(Path(__file__).with_name(name)))


def watch_surroundings(setup: dict[str, Any]) -> Any:
    """From now on. A library that we call ourselves is known to keep to its arguments and its temporary folder."""
    journal = load_beside("journal.py")["Journal"](setup["host_folder"], setup["load_id"], os.getpid())
    may_hold_table = load_beside("table_files.py")["may_hold_table"]
    return load_beside("surroundings.py")["Surroundings"](journal, may_hold_table, setup)


_replies = load_beside("replies.py")
encode_release, describe_error = _replies["encode_release"], _replies["describe_error"]


def describe_unusable(error: BaseException, path: str) -> dict[str, Any]:
    """The reply to a setup whose code cannot be loaded. The code may have read a table by then, and may quote it."""
    frames = traceback.extract_tb(error.__traceback__)
    if isinstance(error, Unusable):
        return {"unusable": str(error)}
    if isinstance(error, SyntaxError) and (error.filename or "").startswith(path or "\0"):
        return {"unusable": f"{type(error).__name__}: {error}"}
    # An import statement names the module that is missing, in whichever file it stands.
    imports = [frame.line for frame in frames if re.match(r"(import|from) ", frame.line or "")]
    return {"raised": describe_error(error, path), "imported": re.findall(r"\w+", " ".join(map(str, imports)))}


def _discard_output() -> threading.Event:
    """Printed text may quote the data, so it is dropped. The event tells that there was some."""
    source, sink = os.pipe()
    os.dup2(sink, 1)
    os.dup2(sink, 2)
    printed = threading.Event()

    def drain() -> None:
        while os.read(source, 65536):
            printed.set()

    threading.Thread(target=drain, daemon=True).start()
    return printed


class Pipes:
    """The lines to and from the auditor. The user's code gets other streams, so it can neither read nor garble them."""

    def __init__(self) -> None:
        self._requests, self._replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        self.printed = _discard_output()
        self._requests.readline()
        with suppress(ImportError):  # which is told in answer to the setup
            import numpy  # noqa: F401 (it starts threads, which a busy machine may refuse)
        self.reply()  # so far none of the user's code has run
        self.setup: dict[str, Any] = json.loads(self._requests.readline())

    def requests(self) -> Iterator[dict[str, Any]]:
        """Each one after the setup, until the auditor lets go."""
        yield from map(json.loads, self._requests)
        time.sleep(60)  # the guardian ends this process now, and finds its children through it

    def reply(self, **content: Any) -> None:
        """The setup, and each request, must get exactly one."""
        print(json.dumps({**content, "printed": self.printed.is_set()}), file=self._replies, flush=True)


def main() -> None:
    """Load the code, then fit it once for each request."""
    channel = Pipes()
    setup, reply = channel.setup, channel.reply
    try:
        import numpy as np

        wire = load_beside("wire.py")
        providers: dict[str, list[str]] = getattr(metadata, "packages_distributions", dict)() if setup["python"] else {}
        surroundings = watch_surroundings(setup)
        play = Play(setup, surroundings)
        surroundings.stamps()
    except BaseException as error:
        reply(**describe_unusable(error, setup["path"]))
        return
    channel.printed.clear()
    reply(declared=play.declared)

    game: dict[str, Any] = {}
    for request in channel.requests():
        if "game" in request:
            game = request["game"]
            game["tables"] = [wire["decode_table"](table) for table in game["tables"]]
        if "seed" not in request:
            game = {}
            reply(
                files=surroundings.stamps() if request["files"] else {},
                versions=versions(providers) if setup["python"] else {},
            )
            continue
        offered, folder, failure = copy.deepcopy(game["offered"]), Path(request["folder"]), None
        offered.update(rng=np.random.default_rng(request["seed"]), folder=folder)
        with surroundings.fitting(folder, is_private=game["is_private"]):
            try:
                returned = play(game["tables"][request["member"]], game["rows"], offered)
            except BaseException as error:  # a panic in compiled code is no Exception
                failure = error
        if objection := play.objection(list(game["offered"]["schema"]), has_failed=failure is not None):
            reply(**objection)
            continue
        if failure is not None:
            reply(**describe_error(failure, setup["path"]))
            continue
        reply(**encode_release(returned, wire, is_published=bool(setup.get("is_published"))))


if __name__ == "__main__":
    del sys.path[0]  # this folder's modules must not shadow the user's
    sys.dont_write_bytecode = True  # Python would trust it after an edit made within the same second
    main()
