"""Runs a user's code in a process of its own, speaking lines of JSON.

It is started as a script, perhaps by an interpreter that has NumPy and pandas but not this
project, so it imports nothing of the project and keeps to syntax that older Pythons read.
"""

from __future__ import annotations

import base64
import copy
import functools
import inspect
import json
import os
import pickle
import platform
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

MOST_VALUES = 5_000_000
MOST_NUMBERS = 5_000
OFFERED = ("epsilon", "delta", "schema", "rng", "folder")


class WrongReturn(Exception):
    """The code returned something that is no release. The text says what, and quotes no value."""


class Inputs:
    """The files that the code has read or imported. Runs can be resumed only while those are unchanged."""

    def __init__(self) -> None:
        self._read: dict[str, list[int]] = {}
        self._written: set[str] = set()
        sys.addaudithook(self._hear)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], (str, os.PathLike)):
            path = os.path.abspath(arguments[0])  # noqa: PTH100 (it must never raise)
            if arguments[2] & (os.O_WRONLY | os.O_RDWR):
                self._written.add(path)
            elif not path.endswith(".pyc") and not path.startswith(("/proc/", "/sys/", "/dev/")):
                self._note(path)

    def _note(self, path: str) -> None:
        if path not in self._read:
            with suppress(OSError, ValueError):
                status = Path(path).stat()
                self._read[path] = [status.st_size, status.st_mtime_ns]

    def listed(self) -> dict[str, list[int]]:
        """Each file's size and time of change, by its path."""
        for module in list(sys.modules.values()):
            if isinstance(path := getattr(module, "__dict__", {}).get("__file__"), str):
                self._note(path)
        return {path: stamp for path, stamp in self._read.items() if path not in self._written}


_version_of = functools.lru_cache(metadata.version)


def versions(providers: dict[str, list[str]]) -> dict[str, str]:
    """Of Python, and of the distributions that provide the modules imported so far."""
    names = {name for module in list(sys.modules) for name in providers.get(module, ())}
    return {"python": platform.python_version(), **{name: _version_of(name) for name in sorted(names)}}


def _load(setup: dict[str, Any]) -> Callable[[], Any]:
    """A way to the user's object. One with state of its own comes anew each time, so that runs are independent."""
    code = base64.b64decode(setup["code"])
    sys.path[:0] = setup["search_path"]
    if not setup["path"]:
        loaded = pickle.loads(code)  # pickled a moment ago by the auditing process, from a live object
        return (lambda: pickle.loads(code)) if _is_instance(loaded) else (lambda: loaded)
    module = sys.modules["audited_mechanism"] = types.ModuleType("audited_mechanism")
    module.__file__ = setup["path"]
    exec(compile(code, setup["path"], "exec"), module.__dict__)
    found = getattr(module, setup["name"], None)
    if _is_instance(found):
        raise TypeError("it is an object already made, whose runs would share its state. Name its class instead")
    if not callable(found):
        raise NameError(f"the file defines no function {setup['name']!r}, and no such class")
    return lambda: found


def _is_instance(loaded: Any) -> bool:
    return not isinstance(loaded, type) and hasattr(loaded, "fit") and hasattr(loaded, "sample")


def _as_mechanism(get: Callable[[], Any], options: dict[str, Any]) -> Callable[..., Any]:
    if isinstance(get(), type):
        raise TypeError("it is a class, so give it as the synthesizer, not as the mechanism")
    try:
        inspect.signature(get()).bind_partial(*range(5))
    except TypeError:
        raise TypeError(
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
        raise TypeError("a class needs the methods fit(table) and sample(rows)")
    if is_made and options:
        raise TypeError("an object that is already made takes no options. Pass its class")
    signature = inspect.Signature() if is_made else inspect.signature(loaded)
    declared = [name for name in OFFERED if name in signature.parameters and name not in options]
    try:
        signature.bind(*([] if is_class or is_made else [None]), **dict.fromkeys(declared), **options)
    except TypeError as error:
        raise TypeError(f"{error}. It may declare {', '.join(OFFERED)}, and is passed each option") from None

    def play(table: Any, rows: int, offered: dict[str, Any]) -> Any:
        arguments = {**{name: offered[name] for name in declared}, **options}
        if not (is_class or is_made):
            return loaded(table, **arguments)
        model = get() if is_made else loaded(**arguments)
        model.fit(table)
        return model.sample(rows)

    return play


def load_play(setup: dict[str, Any]) -> Callable[..., Any]:
    """The user's code, in any of its forms, as a function of a table, a number of rows and what it is offered."""
    adapt = _as_mechanism if setup["takes_codes"] else _as_synthesizer
    return adapt(_load(setup), setup["options"])


def load_wire() -> dict[str, Any]:
    """The functions of wire.py, by name."""
    return runpy.run_path(str(Path(__file__).with_name("wire.py")))


def encode_release(returned: Any, wire: dict[str, Any]) -> dict[str, Any]:
    """What the code returned, as JSON can hold it. Raises WrongReturn if it is no table, or no table with numbers."""
    import numpy as np
    import pandas as pd

    table, numbers = returned if isinstance(returned, (tuple, list)) and len(returned) == 2 else (returned, [])
    if not isinstance(table, pd.DataFrame):
        raise WrongReturn(f"{type(table).__name__} in place of the DataFrame")
    names = None
    try:
        if isinstance(numbers, dict):
            arrays = {str(name): np.asarray(values, dtype=float) for name, values in numbers.items()}
            names = [[name, list(values.shape)] for name, values in arrays.items()]
            numbers = np.concatenate([[], *(values.ravel() for values in arrays.values())])
        measured = np.asarray(numbers, dtype=float)
    except (TypeError, ValueError):
        raise WrongReturn(f"a second value of type {type(numbers).__name__} that is no array of numbers") from None
    if measured.ndim != 1:
        raise WrongReturn(f"a second value of shape {measured.shape}")
    for count, limit, what in ((table.size, MOST_VALUES, "values"), (measured.size, MOST_NUMBERS, "other numbers")):
        if count > limit:
            return {"oversize": f"{count:,} {what} in one release; the limit is {limit:,}"}
    index = table.index
    is_plain = index.nlevels == 1 and index.dtype.kind == "i" and np.array_equal(index, np.arange(len(index)))
    remarks = [table.attrs, *index.names, *table.columns.names]
    return {
        "rows": wire["encode_table"](table),
        "index": []
        if is_plain
        else wire["encode_table"](pd.DataFrame({at: index.get_level_values(at) for at in range(index.nlevels)})),
        "remarks": " ".join(str(remark) for remark in remarks if remark not in (None, {})),
        "measured": measured.tolist(),
        "names": names,  # with each one's shape, if the numbers came as a dict
    }


def describe_error(error: BaseException, path: str) -> dict[str, str]:
    """Its type, its text, and the last line that it passed in the file at `path`."""
    frames = traceback.extract_tb(error.__traceback__)
    frame = ([each for each in frames if each.filename == path] or frames)[-1]
    where = f"line {frame.lineno} of {Path(frame.filename).name}"
    return {"error": type(error).__name__, "message": str(error), "raised_at": where}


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


class Channel:
    """The lines to and from the auditor. The user's code gets other streams, so it can neither read nor garble them."""

    def __init__(self) -> None:
        self._requests, self._replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        self.printed = _discard_output()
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
    channel = Channel()
    setup, reply = channel.setup, channel.reply
    try:
        import numpy as np

        wire = load_wire()
        providers: dict[str, list[str]] = getattr(metadata, "packages_distributions", dict)() if setup["python"] else {}
        inputs = Inputs()
        play = load_play(setup)
        inputs.listed()
    except BaseException as error:
        reply(unusable=f"{type(error).__name__}: {error}")
        return
    channel.printed.clear()
    reply()

    game: dict[str, Any] = {}
    for request in channel.requests():
        if "game" in request:
            game = request["game"]
            game["tables"] = [wire["decode_table"](table) for table in game["tables"]]
        if "seed" not in request:
            game = {}
            reply(
                files=inputs.listed() if request["files"] else {},
                versions=versions(providers) if setup["python"] else {},
            )
            continue
        offered = copy.deepcopy(game["offered"])
        offered.update(rng=np.random.default_rng(request["seed"]), folder=Path(request["folder"]))
        try:
            returned = play(game["tables"][request["member"]].copy(), game["rows"], offered)
        except BaseException as error:  # a panic in compiled code is no Exception
            reply(**describe_error(error, setup["path"]))
            continue
        try:
            reply(**encode_release(returned, wire))
        except WrongReturn as wrong:
            reply(wrong=str(wrong))
        except Exception as error:  # not raised by the user's code, so no outcome of the run
            reply(wrong=f"a table that cannot be read ({type(error).__name__})")


if __name__ == "__main__":
    del sys.path[0]  # this folder's modules must not shadow the user's
    sys.dont_write_bytecode = True  # Python would trust it after an edit made within the same second
    main()
