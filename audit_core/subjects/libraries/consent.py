"""A large download needs the user's word: at a prompt or, where nobody can answer one, in a variable."""

import os
import sys
from functools import cache

from audit_core.errors import InputError
from audit_core.subjects.libraries.library import Library

VARIABLE = "TIGHT_AUDIT_LARGE_DOWNLOADS"
_YES, _NO = ("y", "yes"), ("n", "no")


@cache  # a survey has several rows for one environment, and should ask once
def _agrees_at_prompt(question: str) -> bool:
    print(question, end=" [y/N] ", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().casefold() in _YES


def require_consent(library: Library) -> None:
    """Raises InputError unless the user agrees to the download of this library's environment."""
    answer = os.environ.get(VARIABLE, "").strip().casefold()
    if answer in _YES:
        return
    size = f"about {library.environment.megabytes / 1000:.1f} GB"
    can_ask = answer not in _NO and sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
    if can_ask and _agrees_at_prompt(f"Download and install {size} for {library.name}?"):
        return
    raise InputError(
        f"Nothing was downloaded: {library.name} needs {size}, with PyTorch, and that takes your consent. "
        f"Agree at the prompt on a terminal, set {VARIABLE}=yes, or give an environment of your own with --python."
    )
