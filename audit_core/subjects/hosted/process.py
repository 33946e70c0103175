"""Starting a host, asking it, and ending it."""

import base64
import json
import subprocess
import sys
import tempfile
import threading
import weakref
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any

from audit_core.checks import InputError
from audit_core.subjects.hosted.code import Code
from audit_core.subjects.releases import Halt

_STOPPED_FROM_OUTSIDE = (-1, -2, -9, -15)  # SIGHUP, SIGINT, SIGKILL, SIGTERM
_LEAST_START_SECONDS = 60.0


class Lost(Exception):
    """The host was stopped from outside, which says nothing about the code in it."""


def _start(*words: object, answers: bool) -> "subprocess.Popen[str]":
    # In a group of its own, or Ctrl-C would look like a crash. Each platform ignores the other's setting.
    return subprocess.Popen(
        list(map(str, words)),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE if answers else subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        text=True,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def _forward(stream: IO[str], lines: "SimpleQueue[str]") -> None:
    with stream:
        for line in stream:
            lines.put(line)
    lines.put("")


def _end(guardian: "subprocess.Popen[str]", host: "subprocess.Popen[str]") -> None:
    for process in (guardian, host):
        with suppress(OSError):
            if process.stdin:
                process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            process.wait(5 if process is guardian else 0)
        process.kill()
        process.wait()


class Host:
    def __init__(self, code: Code, what: str, setup: dict[str, Any]) -> None:
        self.key, self._what = (code, setup), what
        self.game: object = None  # stands for the tables that it holds
        python = code.python or sys.executable
        try:
            self._process = _start(python, "-u", Path(__file__).with_name("host.py"), answers=True)
        except OSError as error:
            raise InputError(f"Cannot start {python}: {error.strerror}.") from error
        self.folder = Path(tempfile.mkdtemp(prefix="tight-audit-"))
        script = Path(__file__).with_name("guardian.py")
        guardian = _start(sys.executable, "-P", script, self._process.pid, self.folder, answers=False)
        self.close = weakref.finalize(self, _end, guardian, self._process)
        self._lines: SimpleQueue[str] = SimpleQueue()
        threading.Thread(target=_forward, args=(self._process.stdout, self._lines), daemon=True).start()
        request = vars(code) | setup | {"content": None, "code": base64.b64encode(code.content).decode()}
        try:
            problem = self.ask(request, max(code.timeout, _LEAST_START_SECONDS), "while loading").get("unusable")
        except json.JSONDecodeError:
            problem = "that program is not a Python interpreter"
        if problem:
            self.close()
            raise InputError(f"Cannot load the {what} {code.name} in {python}: {problem}")

    def ask(self, request: dict[str, Any], timeout: float, when: str) -> dict[str, Any]:
        assert self._process.stdin
        with suppress(OSError):  # a dead host shows below, as the end of its output
            print(json.dumps(request), file=self._process.stdin, flush=True)
        try:
            line = self._lines.get(timeout=timeout)
        except Empty:
            self.close()
            raise Halt(
                f"The {self._what} hung {when}: no answer in {timeout:g} s. If it is only slow, raise the timeout.",
                hang=True,
            ) from None
        if line.endswith("\n"):
            return json.loads(line)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
        status = self._process.returncode
        self.close()
        if status in _STOPPED_FROM_OUTSIDE:
            raise Lost
        raise Halt(f"The {self._what} crashed its process {when} (exit status {status}).")


class _Hosts(threading.local):
    """One host for each worker, which on a cluster may be a thread."""

    current: Host | None = None

    def serving(self, code: Code, what: str, setup: dict[str, Any]) -> Host:
        if not (self.current and self.current.key == (code, setup) and self.current.close.alive):
            self.current = None  # ends the old one
            self.current = Host(code, what, setup)
        return self.current


hosts = _Hosts()
