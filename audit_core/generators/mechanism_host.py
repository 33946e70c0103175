"""Runs a user's mechanism in a process of its own, speaking lines of JSON.

It is started as a script, perhaps by an interpreter that has NumPy and pandas but not this
project, so it imports nothing of the project and keeps to syntax that older Pythons read.
"""

from __future__ import annotations

import base64
import inspect
import json
import os
import pickle
import sys
import threading
import time
import types
from collections.abc import Callable
from typing import Any

MOST_VALUES = 5_000_000
MOST_NUMBERS = 5_000


class WrongReturn(Exception):
    pass


def _load(setup: dict[str, Any]) -> Callable[..., Any]:
    code = base64.b64decode(setup["code"])
    sys.path[:0] = setup["search_path"]
    if not setup["path"]:
        return pickle.loads(code)  # pickled a moment ago by the auditing process, from a live function
    module = sys.modules["audited_mechanism"] = types.ModuleType("audited_mechanism")
    module.__file__ = setup["path"]
    exec(compile(code, setup["path"], "exec"), module.__dict__)
    function = getattr(module, setup["name"], None)
    if not callable(function):
        raise NameError(f"the file defines no function {setup['name']!r}")
    return function


def _check_signature(function: Callable[..., Any]) -> None:
    try:
        inspect.signature(function).bind_partial(*range(5))
    except TypeError:
        raise TypeError("it must take (data, domain, epsilon, delta, rng)") from None
    except ValueError:  # a compiled function may not tell its signature
        pass


def _encode(returned: Any, columns: list[str]) -> dict[str, Any]:
    import numpy as np
    import pandas as pd

    table, numbers = returned if isinstance(returned, (tuple, list)) and len(returned) == 2 else (returned, [])
    if not isinstance(table, pd.DataFrame):
        raise WrongReturn(f"{type(table).__name__} in place of the DataFrame")
    names = [str(name) for name in table.columns]
    if not set(columns) <= set(names) or len(set(names)) < len(names):
        raise WrongReturn(f"a DataFrame with columns {names[:30]}, not {columns}")
    try:
        measured = np.asarray(numbers, dtype=float)
    except (TypeError, ValueError):
        raise WrongReturn(f"a second value of type {type(numbers).__name__} that is no array of numbers") from None
    if measured.ndim != 1:
        raise WrongReturn(f"a second value of shape {measured.shape}")
    if table.size > MOST_VALUES or measured.size > MOST_NUMBERS:
        raise WrongReturn(f"more than {MOST_VALUES:,} values or {MOST_NUMBERS:,} other numbers")
    return {
        "rows": {str(name): _plain(values) for name, values in table.items()},
        "types": {str(name): str(kind) for name, kind in table.dtypes.items()},
        "measured": measured.tolist(),
    }


def _plain(values: Any) -> list[Any]:
    array = values.to_numpy()
    if array.dtype.kind in "biuf":
        return array.tolist()
    return values.astype(object).where(values.notna(), None).tolist()


def _leave_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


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


def main() -> None:
    # The mechanism gets streams of its own, so that it can neither read requests nor garble replies.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    printed = _discard_output()
    threading.Thread(target=_leave_with_parent, args=(os.getppid(),), daemon=True).start()

    def reply(**content: Any) -> None:
        print(json.dumps({**content, "printed": printed.is_set()}, default=str), file=replies, flush=True)

    setup = json.loads(requests.readline())
    try:
        import numpy as np
        import pandas as pd

        function = _load(setup)
        _check_signature(function)
    except BaseException as error:
        reply(unusable=f"{type(error).__name__}: {error}")
        return
    printed.clear()
    reply()

    for line in requests:
        request = json.loads(line)
        if "game" in request:
            game = request["game"]
            columns = list(game["domain"])
            tables = [pd.DataFrame(table) for table in game["tables"]]
        arguments = tables[request["member"]].copy(), dict(game["domain"]), game["epsilon"], game["delta"]
        try:
            returned = function(*arguments, np.random.default_rng(request["seed"]), **game["options"])
        except (Exception, SystemExit) as error:
            reply(error=type(error).__name__, message=str(error))
            continue
        try:
            reply(**_encode(returned, columns))
        except WrongReturn as wrong:
            reply(wrong=str(wrong))


if __name__ == "__main__":
    del sys.path[0]  # this folder's modules must not shadow the user's
    main()
