"""The kinds of control, each with the way that it reads its value from a link."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from audit_core.errors import InputError, check_choice, check_count
from audit_core.options.declaration import Declared

FROM_FILE = "file"
_MOST_CHOICES = 3


@dataclass(frozen=True)
class Number:
    """A slider or, without stops, a field. It takes whole numbers if its default is one."""

    label: str
    help: str
    default: float
    stops: tuple[float, ...]  # on the slider; any other allowed value can be typed or linked
    check: Callable[[str, object], None]

    def parse(self, text: str) -> float:
        """The value that was typed or linked. Raises InputError if it is not allowed."""
        value: object = text
        try:
            grouped = isinstance(self.default, int) and re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text)
            value = float(text.replace(",", "") if grouped else text)
            value = int(value) if isinstance(self.default, int) and value.is_integer() else value
        except ValueError:
            pass
        self.check(self.label, value)
        assert isinstance(value, int | float)
        return value


@dataclass(frozen=True)
class OneOf:
    """One of several options, each with its name in a link and its label."""

    label: str
    help: str
    options: Mapping[str, str]  # the first is the default

    @property
    def default(self) -> str:
        """The first option."""
        return next(iter(self.options))

    def parse(self, text: str) -> str:
        """The option that a link names. Raises InputError if there is none such."""
        check_choice(self.label, text, self.options)
        return text


@dataclass(frozen=True)
class Pins:
    """Pinned settings, as name:value joined by commas, and pins joined by semicolons."""

    settings: Mapping[str, Callable[[str], Any]]  # that a pin holds, each with what reads its value
    most: int
    default: str = ""

    def parse(self, text: str) -> str:
        """The text of a link, once every pin in it has been checked."""
        check_count("The number of pins", len(self.unpack(text)), 0, self.most)
        return text

    def pack(self, pins: Sequence[Mapping[str, Any]]) -> str:
        """The pins as they stand in a link."""
        return ";".join(",".join(f"{name}:{pin[name]}" for name in self.settings) for pin in pins)

    def unpack(self, text: str) -> list[dict[str, Any]]:
        """The reverse of `pack`. A pin in a link may leave settings out."""
        pins = []
        for packed in filter(None, text.split(";")):
            given = {name: value for name, _, value in (item.partition(":") for item in packed.split(","))}
            for name in given:
                check_choice("A pin's setting", name, self.settings)
            pins.append({name: self.settings[name](value) for name, value in given.items()})
        return pins


@dataclass(frozen=True)
class Stated:
    """A number that a file may state for itself."""

    label: str
    help: str
    check: Callable[[str, object], None]
    default: str = FROM_FILE

    def parse(self, text: str) -> float | str:
        """The number that was typed or linked, or FROM_FILE if there is none."""
        return FROM_FILE if text in ("", FROM_FILE) else Number(self.label, "", 0.0, (), self.check).parse(text)


@dataclass(frozen=True)
class Hidden:
    """Kept in the address by a page, and never drawn."""

    pattern: str
    default: str = ""

    def parse(self, text: str) -> str:
        """The text of a link, if it fits the pattern."""
        if not re.fullmatch(self.pattern, text):
            raise InputError("It is not one that the app wrote.")
        return text


def control_of(option: Declared, default: Any = None) -> Number | OneOf:
    """A slider if the option has stops, a field for any other count, and else a choice.

    It starts at the option's default, or at this one.
    """
    default = option.default_beside({}) if default is None else default
    words = option.help.replace("`", "")
    if option.stops or (option.limits and option.limits[1] - option.limits[0] >= _MOST_CHOICES):
        return Number(option.label, words, default, option.stops, option.verify)
    if isinstance(option.choices, Mapping):
        labels = dict(option.choices)
    elif option.choices:
        labels = {name: name.capitalize() for name in option.choices}
    elif option.limits:
        labels = {str(each): str(each) for each in range(int(option.limits[0]), int(option.limits[1]) + 1)}
    else:
        labels = {"False": "Off", "True": "On"}
    first, label = option.unset or (str(default), labels[str(default)])
    return OneOf(option.label, words, {first: label} | labels)
