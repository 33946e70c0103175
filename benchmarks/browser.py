"""A server on loopback and a real browser, for the load script and the browser tests."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
_LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


def find_chromium() -> str | None:
    """The path of the program that CHROMIUM names, or of a Chromium or Chrome on PATH; None if there is none."""
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    """A headless browser that reaches loopback only. It ends with the block."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=[*_QUIET, _LOOPBACK_ONLY])


@contextmanager
def firefox(program: str) -> Iterator[Browser]:
    """The same with a stock Firefox, which Playwright drives through WebDriver BiDi. It resolves no host's name."""
    with sync_playwright() as playwright:
        yield playwright.firefox.launch(
            channel="moz-firefox",
            executable_path=shutil.which(program) or program,
            firefox_user_prefs={"network.dns.disabled": True},
        )


def free_port() -> int:
    """A port on loopback that nothing listened on a moment ago."""
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])


@contextmanager
def server(command: Sequence[str], folder: Path) -> Iterator[tuple[str, int]]:
    """Start `command app` in `folder`, with a cache of its own; give its address and process id."""
    port = free_port()
    environment = os.environ | {"TIGHT_AUDIT_CACHE": str(folder / "cache")}
    with (folder / "server.log").open("w") as log:
        words = [*command, "app", "--headless", "--port", str(port)]
        process = subprocess.Popen(words, cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        for _ in range(600):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}", process.pid
    finally:
        process.kill()
        process.wait()
