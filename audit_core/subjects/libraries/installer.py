"""Running uv so that only the pins decide what it installs, and so that it never outlives this process."""

import os
import subprocess
import sys
from pathlib import Path

from uv import find_uv_bin

from audit_core.subjects.hosted import guardian

# These change which packages are installed, or name a project whose settings would. All others reach uv, as does the
# user's own uv.toml, so that an index, a certificate or a proxy keeps working.
_IGNORED_VARIABLES = (
    "UV_OVERRIDE",
    "UV_CONSTRAINT",
    "UV_BUILD_CONSTRAINT",
    "UV_EXCLUDE",
    "UV_TORCH_BACKEND",
    "UV_VENV_SEED",
    "UV_PROJECT",
    "UV_WORKING_DIR",
)


class UvFailed(Exception):
    """Its text is what uv said."""


def _start(words: list[object], *, errors: int) -> "subprocess.Popen[str]":
    # In a group of its own, so that a signal to ours does not end the guardian. Each platform ignores one setting.
    return subprocess.Popen(
        list(map(str, words)),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=errors,
        encoding="utf-8",
        errors="replace",
        env={name: value for name, value in os.environ.items() if name not in _IGNORED_VARIABLES},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def run_uv(*words: object, building: Path) -> None:
    """Run one command. If this process is interrupted or killed meanwhile, uv is ended and `building` is removed."""
    # uv looks for a project's settings from that folder upwards. --no-config would drop the user's index too.
    no_project = ["--project", building.anchor]
    uv = _start([find_uv_bin(), *words, *no_project, "--quiet", "--color=never"], errors=subprocess.PIPE)
    with uv:
        try:
            # Leaving this block closes the guardian's input, which is its signal, and waits for it.
            with _start(
                [sys.executable, "-P", guardian.__file__, uv.pid, building], errors=subprocess.DEVNULL
            ) as guard:
                _, said = uv.communicate()
                guard.kill()
        finally:
            uv.kill()
    if uv.returncode:
        cause = " ".join(said[max(0, said.find("error:")) :].split()) or f"nothing (exit status {uv.returncode})."
        raise UvFailed(cause if len(cause) <= 500 else f"{cause[:300]} … {cause[-200:]}")
