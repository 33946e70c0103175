"""The strings and names that stand in a user's source. They were written before any run, so they quote no table."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType

_FIELD = re.compile(r"\{[^{}]*\}|%[-#0 +.\d]*[a-z]")  # where a format string takes a value


def _of_constant(constant: object) -> Iterator[str]:
    if isinstance(constant, str):
        yield from _FIELD.split(constant)
    elif isinstance(constant, tuple | frozenset):
        for each in constant:
            yield from _of_constant(each)
    elif isinstance(constant, CodeType):
        yield Path(constant.co_filename).name
        yield from _of_constant((constant.co_name, constant.co_names, constant.co_consts))


def literals_of_object(held: object) -> Iterator[str]:
    """Of a function, or of a class's methods. The values that these hold are left out: one may be the table."""
    for each in vars(held).values() if isinstance(held, type) else [held]:
        if isinstance(each, FunctionType):
            yield from _of_constant(each.__code__)


def literals_of_file(path: Path, cells: Sequence[tuple[str, str]] = ()) -> frozenset[str]:
    """Of a Python file or a notebook's `cells`, and of the modules in its folder that it names, however indirectly."""
    literals, waiting, seen = {path.name}, [path], {path}
    while waiting:
        file, own = waiting.pop(), set[str]()
        # Whatever is wrong with a file is told by the host that loads it.
        with suppress(OSError, SyntaxError, ValueError, RecursionError), warnings.catch_warnings(action="ignore"):
            for name, source in cells if cells and file == path else [(str(file), file.read_bytes())]:
                own |= set(_of_constant(compile(source, name, "exec", dont_inherit=True)))
        literals |= own
        modules = [name.replace(".", "/") for name in own if all(map(str.isidentifier, name.split(".")))]
        for folder in {path.parent, file.parent}:
            for module in (folder / f"{name}{end}" for name in modules for end in (".py", "/__init__.py")):
                with suppress(OSError):  # a name may be too long for a file
                    if module not in seen and module.is_file():
                        seen.add(module)
                        waiting.append(module)
    return frozenset(literals)
