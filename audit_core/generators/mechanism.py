"""A user's own generator, kept in a child process so that a hang or a crash costs only that process."""

import base64
import io
import json
import random
import shutil
import subprocess
import sys
import threading
import uuid
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any

import cloudpickle
import numpy as np
import psutil

from audit_core.checks import InputError, check_between
from audit_core.generators.releases import Halt, Release
from audit_core.scenario import Mechanism, Scenario

_STOPPED_FROM_OUTSIDE = (-1, -2, -9, -15)  # SIGHUP, SIGINT, SIGKILL, SIGTERM
_LEAST_START_SECONDS = 60.0


class _Reseeding(cloudpickle.Pickler):  # type: ignore[misc]
    """Copies of a random generator that the function holds would repeat the same noise in every worker."""

    def reducer_override(self, held: Any) -> Any:
        if isinstance(held, np.random.Generator):
            return np.random.default_rng, ()
        if isinstance(held, np.random.RandomState | np.random.BitGenerator | random.Random):
            return type(held), ()
        return super().reducer_override(held)


def load_mechanism(source: str | Callable[..., Any], *, python: str = "", timeout: float = 300.0) -> Mechanism:
    """From a function, or from FILE.py:FUNCTION. None of its code runs in this process."""
    check_between("timeout", timeout, 0.1, 86_400)
    if python and not (found := shutil.which(Path(python).expanduser())):
        raise InputError(f"python must be the path of a Python interpreter; {python!r} cannot be run.")
    if callable(source):
        if python:
            raise InputError("Another interpreter needs the mechanism as FILE.py:FUNCTION, not as a function.")
        try:
            _Reseeding(pickled := io.BytesIO()).dump(source)
        except Exception as error:
            raise InputError(f"The mechanism cannot be sent to a worker ({error}). Give FILE.py:FUNCTION.") from error
        name = getattr(source, "__name__", type(source).__name__)
        return Mechanism(
            name=name, code=pickled.getvalue(), search_path=tuple(sys.path), timeout=timeout, load=uuid.uuid4().hex
        )

    file, _, name = str(source).rpartition(":")
    if not file or not name.isidentifier():
        raise InputError(f"mechanism must look like FILE.py:FUNCTION; got {source!r}.")
    path = Path(file).expanduser().absolute()
    try:
        code = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the mechanism file {file}: {error.strerror}.") from error
    return Mechanism(
        name=name,
        code=code,
        path=str(path),
        # Not resolved: a virtual environment's python is a link, and following it would leave the environment.
        python=str(Path(str(found)).absolute()) if python else "",
        search_path=(str(path.parent),),
        timeout=timeout,
        load=uuid.uuid4().hex,
    )


class _Lost(Exception):
    """The host was stopped from outside, which says nothing about the mechanism."""


def _forward(stream: IO[str], lines: "SimpleQueue[str]") -> None:
    with stream:
        for line in stream:
            lines.put(line)
    lines.put("")


def _end(process: "subprocess.Popen[str]") -> None:
    if process.poll() is None:
        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                child.kill()
        process.kill()
    process.wait()
    with suppress(OSError):
        if process.stdin:
            process.stdin.close()


class _Host:
    def __init__(self, mechanism: Mechanism) -> None:
        self.mechanism = mechanism
        self.game: Scenario | None = None
        python = mechanism.python or sys.executable
        try:
            self._process = subprocess.Popen(
                [python, "-u", str(Path(__file__).with_name("mechanism_host.py"))],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                text=True,
                start_new_session=True,  # or Ctrl-C would look like a crash of the mechanism
            )
        except OSError as error:
            raise InputError(f"Cannot start {python}: {error.strerror}.") from error
        self.close = weakref.finalize(self, _end, self._process)
        self._lines: SimpleQueue[str] = SimpleQueue()
        threading.Thread(target=_forward, args=(self._process.stdout, self._lines), daemon=True).start()
        setup = vars(mechanism) | {"code": base64.b64encode(mechanism.code).decode()}
        try:
            problem = self.ask(setup, max(mechanism.timeout, _LEAST_START_SECONDS), "while loading").get("unusable")
        except json.JSONDecodeError:
            problem = "that program is not a Python interpreter"
        if problem:
            raise InputError(f"Cannot load the mechanism {mechanism.name} in {python}: {problem}")

    def ask(self, request: dict[str, Any], timeout: float, when: str) -> dict[str, Any]:
        assert self._process.stdin
        with suppress(OSError):  # a dead host shows below, as the end of its output
            print(json.dumps(request), file=self._process.stdin, flush=True)
        try:
            line = self._lines.get(timeout=timeout)
        except Empty:
            self.close()
            raise Halt(
                f"The mechanism hung {when}: no answer in {timeout:g} s. If it is only slow, raise the timeout.",
                hang=True,
            ) from None
        if line.endswith("\n"):
            return json.loads(line)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
        status = self._process.returncode
        self.close()
        if status in _STOPPED_FROM_OUTSIDE:
            raise _Lost
        raise Halt(f"The mechanism crashed its process {when} (exit status {status}).")


class _Hosts(threading.local):
    """One host for each worker, which on a cluster may be a thread."""

    current: _Host | None = None

    def serving(self, mechanism: Mechanism) -> _Host:
        if not (self.current and self.current.mechanism == mechanism and self.current.close.alive):
            self.current = None  # ends the old one
            self.current = _Host(mechanism)
        return self.current


_hosts = _Hosts()


class MechanismGenerator:
    batched = False
    seconds_per_run = None

    def __init__(self, scenario: Scenario) -> None:
        assert scenario.mechanism
        self._scenario, self._mechanism = scenario, scenario.mechanism

    def release(self, member: int, count: int, rng: np.random.Generator) -> list[Release]:
        return [self._run(member, rng.integers(2**32, size=4).tolist()) for _ in range(count)]

    def _run(self, member: int, seed: list[int]) -> Release:
        when = f"on the table {'with' if member else 'without'} the target"
        for _ in range(3):
            with suppress(_Lost):
                reply = self._ask({"member": member, "seed": seed}, when)
                break
        else:
            raise Halt(f"The mechanism's process was killed three times {when}, perhaps for lack of memory.")
        if "wrong" in reply:
            raise Halt(
                f"The mechanism returned {reply['wrong']} {when}. It must return the synthetic DataFrame, "
                "or that and a 1-D array of numbers."
            )
        if "error" in reply:
            return Release(error=reply["error"], message=reply["message"], printed=reply["printed"])
        return Release(
            rows={column: np.array(values) for column, values in reply["rows"].items()},
            types=reply["types"],
            measured={"": np.array(reply["measured"])} if reply["measured"] else {},
            printed=reply["printed"],
        )

    def _ask(self, request: dict[str, Any], when: str) -> dict[str, Any]:
        scenario, host = self._scenario, _hosts.serving(self._mechanism)
        if host.game != scenario:
            host.game = scenario
            request["game"] = {
                "tables": [
                    {column: values.tolist() for column, values in scenario.tables.by_column(member).items()}
                    for member in (0, 1)
                ],
                "domain": scenario.tables.domain,
                "epsilon": scenario.epsilon,
                "delta": scenario.delta,
                "options": dict(scenario.options),
            }
        return host.ask(request, self._mechanism.timeout, when)
