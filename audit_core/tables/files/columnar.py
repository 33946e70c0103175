"""Parquet and Arrow files, read only if they stay within a limit. The one place that reads such files.

A few kilobytes can stand for gigabytes: by compression, by runs of one value, or by one long text that every row
shares. So another process expands them, and is ended if it takes too much. Its memory is watched from here, since
only Linux would enforce a limit of the system's own.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from audit_core.errors import InputError

_COPIES = 3  # that are held at once while a file is read: its pages, its table, and the answer
_SPARE_BYTES = 128 * 2**20
_MOST_SECONDS = 120  # where memory is compressed or swapped, a process grows slower rather than larger
_POLL_SECONDS = 0.005


class TooLarge(Exception):
    """The content would expand beyond the limit."""


class _Reader:
    """A running `columnar_child.py`. It serves many files, since a game may save one in every run."""

    def __init__(self) -> None:
        command = [sys.executable, "-P", str(Path(__file__).with_name("columnar_child.py"))]
        environment = os.environ | {"ARROW_DEFAULT_MEMORY_POOL": "system"}  # which gives back what is freed
        try:
            self._child = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
            )
            self._process = psutil.Process(self._receive())  # on Windows, the child may be only a launcher
            self._at_rest = self._process.memory_info().rss
        except (OSError, EOFError, pickle.UnpicklingError, psutil.Error) as error:
            raise InputError(
                "The process that reads Parquet files could not start. Free memory, or use CSV."
            ) from error

    def _receive(self) -> Any:
        assert self._child.stdout
        return pickle.load(self._child.stdout)

    def _exchange(self, request: object) -> Any:
        assert self._child.stdin
        pickle.dump(request, self._child.stdin)
        self._child.stdin.flush()
        return self._receive()

    def _growth(self) -> int:
        return int(self._process.memory_info().rss - self._at_rest)

    def is_fresh(self) -> bool:
        """Whether it runs, and holds no more memory than is spare."""
        with suppress(psutil.Error):
            return self._child.poll() is None and self._growth() < _SPARE_BYTES / 2
        return False

    def ask(self, content: bytes, most_bytes: int, as_text: bool) -> Any:
        """The child's answer. Unless one comes, the child is ended."""
        cap, deadline = len(content) + _COPIES * most_bytes + _SPARE_BYTES, time.monotonic() + _MOST_SECONDS
        with ThreadPoolExecutor(1) as thread:
            answer = thread.submit(self._exchange, (content, most_bytes, as_text))
            try:
                while not wait([answer], _POLL_SECONDS).done:
                    if self._growth() > cap or time.monotonic() > deadline:
                        raise TooLarge
                return answer.result()
            except BaseException:
                self.end()
                raise

    def end(self) -> None:
        """Stop the child, and close its pipes."""
        with suppress(psutil.Error):
            self._process.kill()
        with suppress(OSError), self._child:
            pass


_readers: dict[int, _Reader] = {}  # by the id of the process that owns it, as a fork must not share its parent's
_lock = threading.Lock()


@atexit.register
def _end_reader() -> None:
    if reader := _readers.pop(os.getpid(), None):
        reader.end()


def _read(content: bytes, most_bytes: int, *, as_text: bool) -> Any:
    with _lock:
        if os.getpid() not in _readers or not _readers[os.getpid()].is_fresh():
            _end_reader()
            _readers[os.getpid()] = _Reader()
        try:
            answer = _readers[os.getpid()].ask(content, most_bytes, as_text)
        except (OSError, EOFError, pickle.UnpicklingError, psutil.Error):  # the file made it crash
            answer = ValueError
        if not _readers[os.getpid()].is_fresh():
            _end_reader()
    if answer is MemoryError:
        raise TooLarge
    if answer is ValueError:
        raise ValueError("The file is damaged.")
    return answer


def parquet_shape(content: bytes) -> tuple[int, int]:
    """The numbers of rows and columns that a Parquet file states."""
    metadata = pq.read_metadata(pa.BufferReader(content))
    return metadata.num_rows, metadata.num_columns


def read_table(content: bytes, most_bytes: int) -> pa.Table:
    """The table in a Parquet or Arrow file. Raises TooLarge if it exceeds `most_bytes`, and ValueError if damaged."""
    return _read(content, most_bytes, as_text=False)


def read_as_text(content: bytes, most_bytes: int) -> list[bytes]:
    """The same table written out, and then its metadata, with the errors of `read_table`."""
    return list(_read(content, most_bytes, as_text=True))
