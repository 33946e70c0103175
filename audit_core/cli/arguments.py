"""From a command's arguments to those of its function."""

from pathlib import Path
from typing import Any

from audit_core.cli.options import parse_columns, parse_options
from audit_core.cli.output import check_outputs
from audit_core.option_text import read_option

_OUTPUTS = ("save", "report", "scripts")


def settings_of(arguments: dict[str, Any]) -> dict[str, Any]:
    """The library's keywords, once the outputs are known to be writable."""
    settings = {name: value for name, value in arguments.items() if name not in ("as_json", *_OUTPUTS)}
    inputs = [settings.get(name) for name in ("data", "schema", "path")]
    inputs += [Path(code.rpartition(":")[0]) for name in ("mechanism", "synthesizer") if (code := settings.get(name))]
    check_outputs(*map(arguments.get, _OUTPUTS), inputs=inputs)
    if "options" in settings:
        has_names = settings["data"] is not None or settings["schema"] is not None
        settings["options"] = parse_options(settings["options"])
        settings["columns"] = parse_columns(settings["columns"], names=has_names)
    if settings.get("epsilons") is not None:
        settings["epsilons"] = [read_option(each.strip()) for each in settings["epsilons"].split(",")]
    return settings
