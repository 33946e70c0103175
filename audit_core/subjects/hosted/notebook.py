"""A Jupyter notebook's cells as plain Python, line for line. Its saved outputs may hold real rows, and are not read."""

import json
import re
from pathlib import Path

from audit_core.errors import InputError

_TIMED = re.compile(r"^(\s*)%time\s+(?=\S)")
_HARMLESS = re.compile(
    r"^(\s*)(%%?(time|capture|matplotlib|load_ext|autoreload|config|precision)\b|[%!](pip|conda|ls|pwd|head|nvidia-smi)\b"
    r"|[\w.]+\?\??$).*"
)
_MAGIC = re.compile(r"^\s*(\w+\s*=\s*)?(%%?|!)[A-Za-z.]")


def _plain(source: str, name: str) -> str:
    lines = [_HARMLESS.sub(r"\1pass", _TIMED.sub(r"\1", line)) for line in source.split("\n")]
    try:
        compile(source, name, "exec", dont_inherit=True)
    except SyntaxError:
        for number, line in enumerate(lines, start=1):
            if _MAGIC.match(line):
                raise InputError(
                    f"{Path(name).name}, line {number}, is a command of Jupyter's or of the shell, which an audit "
                    "cannot follow. Write it in Python, or remove it."
                ) from None
        return "\n".join(lines)
    return source


def cells_of(content: bytes, path: Path) -> tuple[tuple[str, str], ...]:
    """Each cell of code, under a name that counts all cells from the top."""
    try:
        cells = [(cell["cell_type"], "".join(cell["source"])) for cell in json.loads(content)["cells"]]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path.name} is not a Jupyter notebook, or is damaged. Save it again.") from None
    named = ((f"{path} cell {number}", kind, source) for number, (kind, source) in enumerate(cells, start=1))
    return tuple((name, _plain(source, name)) for name, kind, source in named if kind == "code")
