"""Starting a host, asking it, and ending it."""

import base64
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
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
_POLL_SECONDS = 0.5
_HOST = Path(__file__).with_name("host.py")


class Lost(Exception):
    """The host was stopped from outside, which says nothing about the code in it."""


def _start(*words: object, answers: bool, environment: dict[str, str] | None = None) -> "subprocess.Popen[str]":
    # In a group of its own, or Ctrl-C would look like a crash. Each platform ignores the other's setting.
    return subprocess.Popen(
        list(map(str, words)),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE if answers else subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=environment,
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
    """A child process that runs `program` on a user's code. `what` names that code in messages."""

    def __init__(self, code: Code, what: str, setup: dict[str, Any], program: Path = _HOST) -> None:
        self.key, self._what = (code, setup, program), what
        self.game: object = None  # stands for the tables that it holds
        python = code.python or sys.executable
        self.folder = Path(tempfile.mkdtemp(prefix="tight-audit-"))
        # The code gets a temporary folder of its own, so that what it leaves there about a table can be removed.
        self._temporary = self.folder / "tmp"
        self._temporary.mkdir()
        environment = os.environ | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self._temporary))
        try:
            self._process = _start(python, "-u", program, answers=True, environment=environment)
        except OSError as error:
            shutil.rmtree(self.folder)
            raise InputError(f"Cannot start {python}: {error.strerror}.") from error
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
        self._made_by_loading = set(self._temporary.rglob("*"))

    def remove_temporary_files(self) -> None:
        """Those that fits have left. Folders stay, since a library may make one once and use it in every fit."""
        for path in set(self._temporary.rglob("*")) - self._made_by_loading:
            with suppress(OSError):
                if path.is_file():
                    path.unlink()

    def ask(self, request: dict[str, Any], timeout: float, when: str) -> dict[str, Any]:
        """Send one request and wait for its reply. `when` ends a message such as "The mechanism hung …"."""
        assert self._process.stdin
        with suppress(OSError):  # a dead host shows below, as the end of its output
            print(json.dumps(request), file=self._process.stdin, flush=True)
        try:
            line = self._next_line(timeout)
        except Empty:
            self.close()
            raise Halt(
                f"The {self._what} hung {when}: no answer in {timeout:g} s. If it is only slow, raise the timeout.",
                hang=True,
            ) from None
        except BaseException:  # such as a deadline. Its late reply must not answer the next request
            self.close()
            raise
        if line.endswith("\n"):
            return json.loads(line)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
        status = self._process.returncode
        self.close()
        if status in _STOPPED_FROM_OUTSIDE:
            raise Lost
        raise Halt(f"The {self._what} crashed its process {when} (exit status {status}).")

    def _next_line(self, timeout: float) -> str:
        """In short waits, between which this thread can be interrupted."""
        end = time.monotonic() + timeout
        while (left := end - time.monotonic()) > 0:
            with suppress(Empty):
                return self._lines.get(timeout=min(left, _POLL_SECONDS))
        raise Empty


class _Hosts(threading.local):
    """One host for each worker, which on a cluster may be a thread."""

    current: Host | None = None

    def serving(self, code: Code, what: str, setup: dict[str, Any], program: Path = _HOST) -> Host:
        """This worker's host if it already runs that code, or else a new one in its place."""
        if not (self.current and self.current.key == (code, setup, program) and self.current.close.alive):
            self.current = None  # ends the old one
            self.current = Host(code, what, setup, program)
        return self.current


hosts = _Hosts()
