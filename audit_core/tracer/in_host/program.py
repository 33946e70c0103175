"""The script that a host runs in order to trace. It loads the tracer without the rest of this project."""

from __future__ import annotations

import importlib
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

_FOLDER = Path(__file__).resolve().parent


def _loaded(name: str, file: Path) -> Any:
    spec = spec_from_file_location(name, file)
    assert spec and spec.loader
    module = sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def main() -> None:
    """Load the code with the tracer in place, and then answer each request."""
    host = _loaded("tight_audit_host", _FOLDER.parents[1] / "subjects" / "hosted" / "host.py")
    channel = host.Pipes()
    try:
        _loaded("tight_audit_tracer", _FOLDER / "__init__.py")
        tracer = importlib.import_module("tight_audit_tracer.server").Tracer(host, channel.setup)
    except BaseException as error:
        channel.reply(**host.describe_unusable(error, channel.setup["path"]))
        return
    channel.reply()
    for request in channel.requests():
        try:
            answer = tracer.answer(request)
        except MemoryError:
            answer = {"shortage": "memory"}
        except Exception as error:  # a fault of the tracer's own. Its text may quote the table
            answer = {"failed": host.describe_error(error, str(_FOLDER)) | {"message": ""}}
        channel.reply(**answer)


if __name__ == "__main__":
    del sys.path[0]  # this folder's modules must not shadow the user's
    sys.dont_write_bytecode = True
    main()
