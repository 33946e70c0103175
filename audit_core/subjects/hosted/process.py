"""Starting a host, asking it, and ending it."""

import base64
import errno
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

import psutil

from audit_core.errors import InputError
from audit_core.subjects.hosted.code import Code, round_its_argument
from audit_core.subjects.hosted.journal import Journal
from audit_core.subjects.releases import Halt
from audit_core.tables.disclosure import Vocabulary

_STOPPED_FROM_OUTSIDE = (-1, -2, -9, -15)  # SIGHUP, SIGINT, SIGKILL, SIGTERM
_LEAST_START_SECONDS = 60.0
_POLL_SECONDS = 0.5
_LONGEST_UNDOING_SECONDS = 600  # a guardian may be putting a large file back
_SHORT_OF_ROOM = "None of your code had run. This machine may be short of memory or processes: try --jobs 1."
_SUBJECTS = Path(__file__).parents[1]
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


def _is_alive(pid: int) -> bool:
    try:
        return bool(psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    except psutil.Error:
        return False


def _end(guardian: "subprocess.Popen[str]", host: "subprocess.Popen[str]") -> None:
    for process in (guardian, host):
        with suppress(OSError):
            if process.stdin:
                process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            process.wait(_LONGEST_UNDOING_SECONDS if process is guardian else 0)
        process.kill()
        process.wait()


def _problem(reply: dict[str, Any], code: Code) -> str:
    """Why the code did not load, as far as that may be shown; empty if it did."""
    if not (raised := reply.get("raised")):
        return str(reply.get("unusable", ""))
    if Path(code.path).is_relative_to(_SUBJECTS):  # a library's adapter, which knows of no table until it is called
        return f"{raised['error']}: {raised['message']}"
    vocabulary = Vocabulary(None, [*code.literals, *reply["imported"]])
    kind, text = vocabulary.shown_class(raised["error"], raised["written"]), vocabulary.shown_text(raised["message"])
    words = f"{kind}: {text} (line {raised['line']} of {vocabulary.shown_text(raised['file'])})"
    if text == raised["message"]:
        return words
    return f"{words}. Some text is left out, since it may quote a table. Import the code yourself to see it."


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
            advice = f" {_SHORT_OF_ROOM}" if error.errno in (errno.EAGAIN, errno.ENOMEM) else ""
            raise InputError(f"Cannot start {python}: {error.strerror}.{advice}") from error
        self._lines: SimpleQueue[str] = SimpleQueue()
        self._greet(python, code)
        request = vars(code) | setup | {"content": None, "code": base64.b64encode(code.content).decode()}
        request |= {"host_folder": str(self.folder), "is_users": code.is_users, "literals": None, "held": None}
        request["table_file"] = code.table_file._asdict() if code.table_file else None
        loaded = self.ask(request, max(code.timeout, _LEAST_START_SECONDS), "while loading")
        self.declared: list[str] = loaded.get("declared", [])  # what the code takes of all that it is offered
        problem = _problem(loaded, code)
        if problem:
            self.close()
            raise InputError(f"Cannot load the {what} {code.name} in {python}: {problem}")
        self._made_by_loading = set(self._temporary.rglob("*"))

    def _greet(self, python: str, code: Code) -> None:
        """Start its guardian, and wait until it is ready for the code. Until then a failure is none of that code's."""
        script = Path(__file__).with_name("guardian.py")
        try:
            guardian = _start(sys.executable, "-P", script, self._process.pid, self.folder, code.load_id, answers=False)
            self.close = weakref.finalize(self, _end, guardian, self._process)
            threading.Thread(target=_forward, args=(self._process.stdout, self._lines), daemon=True).start()
            self.ask({}, max(code.timeout, _LEAST_START_SECONDS), "while starting")
        except (OSError, RuntimeError, Halt, json.JSONDecodeError) as error:
            self._process.kill()
            shutil.rmtree(self.folder, ignore_errors=True)
            if code.python and not code.is_pinned and not isinstance(error, OSError | RuntimeError):
                raise InputError(f"Cannot start {python}: that program is not a Python interpreter.") from None
            raise InputError(f"Tight Audit could not start a process of its own. {_SHORT_OF_ROOM}") from None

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
                is_undecided=True,
            ) from None
        except BaseException:  # such as a deadline. Its late reply must not answer the next request
            self.close()
            raise
        if line.endswith("\n"):
            return self._reply(line)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
        status = self._process.returncode
        self.close()
        if status in _STOPPED_FROM_OUTSIDE:
            raise Lost
        raise Halt(f"The {self._what} crashed its process {when} (exit status {status}).")

    def _reply(self, line: str) -> dict[str, Any]:
        reply = json.loads(line)
        if "unread_table" in reply:
            raise Halt(
                "The script never opened the table's file, so no test could see it leak. Pass that file as {data}, or "
                "give the one that it reads (--data).",
                is_undecided=True,
            )
        if "table_read_at" not in reply:
            return reply
        file, number = reply["table_read_at"]
        name = Vocabulary(None, self.key[0].literals).shown_text(Path(file).name)
        place = f", at line {number} of {name}" if number else ""
        raise round_its_argument(self._what, f"reads a table for itself{place}")

    def _next_line(self, timeout: float) -> str:
        """In short waits, between which this thread can be interrupted."""
        end = time.monotonic() + timeout
        while (left := end - time.monotonic()) > 0:
            with suppress(Empty):
                return self._lines.get(timeout=min(left, _POLL_SECONDS))
            Journal(str(self.folder), self.key[0].load_id, os.getpid()).undo_for_the_dead(_is_alive)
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
