"""A command's flags, from its Request, and those that name what it writes."""

import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from audit_core.cli.output import check_outputs
from audit_core.options.declaration import Declared, Request, Topic


def output(words: str, metavar: str) -> Any:
    """The flag of a file or a folder that a command writes."""
    return typer.Option(help=words, metavar=metavar, rich_help_panel=Topic.WORK)


Save = Annotated[
    Path | None, output("Write the runs here. With --data they depend on real rows: do not publish them.", "RUNS.csv")
]
Report = Annotated[Path | None, output("Write a report here; .svg, .png or .pdf gives its chart.", "FILE.html")]
Scripts = Annotated[Path | None, output("Write a stand-alone script for each finding here, and any remedy.", "FOLDER")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.", rich_help_panel=Topic.WORK)]


def _with_flags(words: str) -> str:
    return re.sub(r"`(\w+)`", lambda keyword: "--" + keyword[1].replace("_", "-"), words)


def _parameter(option: Declared) -> inspect.Parameter:
    """It gives None where the flag is absent, and so leaves the default to the Request."""
    words = _with_flags(option.description)
    if option.is_argument:
        flag = typer.Argument(help=words, metavar=option.flag)
    else:
        has_opposite = option.kind is bool and option.default_beside({}) is not False
        flag = typer.Option(
            f"{option.spelling}/{option.opposite}" if has_opposite else option.spelling,
            help=words,
            metavar=option.metavar,
            show_default=_with_flags(option.default_words) or False,
            rich_help_panel=option.topic,
        )
    default = inspect.Parameter.empty if option.is_required else None
    annotation = cast(Any, Annotated)[option.kind | None, flag]
    return inspect.Parameter(option.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _inputs(flags: dict[str, Any]) -> list[Path]:
    code = [flags[name].rpartition(":")[0] for name in ("mechanism", "synthesizer") if name in flags]
    code += flags.get("script", "").split()[:1]
    return [*map(Path, code), *(value for value in flags.values() if isinstance(value, Path))]


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags of the Request that is its first parameter. Its other parameters are flags already.

    It is called once those of them that name an output are known to be writable.
    """
    first, *own = inspect.signature(command).parameters.values()
    request: type[Request] = first.annotation
    options = {name: option for name, option in request.declared().items() if option.flag is not None}

    def parsed(**arguments: Any) -> None:
        flags = {name: value for name in options if (value := arguments.pop(name)) is not None}
        check_outputs(*map(arguments.get, ("save", "report", "scripts")), inputs=_inputs(flags))
        keywords = {
            name: read(value, flags) if (read := options[name].read) else value for name, value in flags.items()
        }
        if "progress" in request.declared():
            keywords["progress"] = True
        command(request(**keywords), **arguments)

    parameters = [*map(_parameter, options.values()), *(each.replace(kind=each.KEYWORD_ONLY) for each in own)]
    cast(Any, parsed).__signature__ = inspect.Signature(parameters)
    parsed.__annotations__ = {each.name: each.annotation for each in parameters}
    parsed.__doc__ = command.__doc__
    return parsed
