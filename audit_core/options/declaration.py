"""How an option is declared: as an annotated field of a group of Options.

    bins: Annotated[int | None, Declared(Topic.TABLES, "Levels in each column.", usual=4, limits=(2, 20))] = None

From that come its keyword (`keywords.py`), its flag (`cli/flags.py`), its control and its name in an address
(`ui/widgets/settings.py`), and its place in the command that repeats a result (`repeat_command.py`). `--help` reads the
declarations, so neither they nor a question's `request.py` may import NumPy.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import KW_ONLY, MISSING, dataclass, fields, replace
from enum import StrEnum
from functools import cache
from inspect import get_annotations
from typing import Any, ClassVar, TypeVar, get_args

from audit_core.errors import check_between, check_choice, check_count

Settings = dict[str, Any]  # the values of some options, by their keywords
Group = TypeVar("Group", bound="Options")


class Topic(StrEnum):
    """The headings under which options are listed, in their order."""

    SUBJECT = "What is audited"
    TABLES = "The tables"
    CLAIM = "The claim"
    RISK = "The risk"
    JUDGING = "How it is judged"
    WORK = "Work and output"


@dataclass(frozen=True)
class Declared:
    """All that is known of one option. In its words, another option is named by its `keyword` in backticks."""

    topic: Topic
    help: str
    _: KW_ONLY
    usual: Any = None  # what a default of None stands for: a value, or a function of the other Settings
    usual_words: str = ""  # the default in words, where no one value gives it
    always_said: bool = False  # a repeat command states it even at its default

    limits: tuple[float, float] | None = None
    choices: Collection[str] = ()  # as a mapping, with each one's label in the app
    check: Callable[[str, Any], None] | None = None  # for what limits and choices cannot say
    called: str = ""  # in an error, where that is not its flag

    flag: str | None = ""  # where that is not its keyword. Without dashes it names an argument; None gives no flag
    metavar: str | None = None
    flag_type: Any = None  # where that is not the field's own: a Path, text, or a list for a flag that is repeated
    read: Callable[[Any, Settings], Any] | None = None  # from the flag's value, beside those of all flags
    write: Callable[[Any], list[str]] | None = None  # the reverse, for a flag that is repeated

    label: str = ""  # with one, the app has a control for it
    stops: tuple[float, ...] = ()  # on its slider
    unset: tuple[str, str] | None = None  # the name and the label of a choice that leaves it out
    address: str = ""  # its name in a link, where that is not its keyword

    # From the field.
    name: str = ""
    annotation: Any = None
    default: Any = None
    is_required: bool = False
    is_positional: bool = False

    @property
    def spelling(self) -> str:
        """Its flag."""
        return self.flag or "--" + self.name.replace("_", "-")

    @property
    def opposite(self) -> str:
        """The flag that turns it off."""
        return self.spelling.replace("--", "--no-", 1)

    @property
    def is_argument(self) -> bool:
        """Whether the command line takes it without a flag."""
        return not self.spelling.startswith("--")

    @property
    def kind(self) -> Any:
        """The type of its flag."""
        first = (get_args(self.annotation) or [self.annotation])[0]
        return self.flag_type or (first if first in (bool, int, float) else str)

    @property
    def description(self) -> str:
        """Its help, with the values that it may take."""
        if self.choices:
            return f"{self.help} One of {', '.join(self.choices)}."
        if self.limits:
            return "{} From {:,} to {:,}.".format(self.help, *map(_plain, self.limits))
        return self.help

    @property
    def default_words(self) -> str:
        """Its default for a reader; empty if it has none to speak of."""
        value = self.default_beside({})
        if self.usual_words or value is None or value is False:
            return self.usual_words
        return value if isinstance(value, str) else f"{_plain(value):,}"

    def default_beside(self, settings: Mapping[str, Any]) -> Any:
        """The value that it has if it is left out of these settings, or None if only the work can tell."""
        if self.default is not None:
            return self.default
        return self.usual(settings) if callable(self.usual) else self.usual

    def verify(self, called: str, value: Any) -> None:
        """Raise an InputError, which calls the option so, unless it may take this value."""
        if self.choices:
            check_choice(called, value, self.choices)
        elif self.limits and self.kind is int:
            check_count(called, value, int(self.limits[0]), int(self.limits[1]))
        elif self.limits:
            check_between(called, value, *self.limits)
        if self.check:
            self.check(called, value)


def _plain(number: float) -> float:
    return int(number) if number == int(number) else number


class Differs:
    """In place of Declared, for an option that is inherited: the attributes that differ in this question."""

    def __init__(self, **changes: Any) -> None:
        self.changes = changes


@dataclass(frozen=True)
class Options:
    """A group of options. Each value is checked as the group is made, and None stands for one that was not given."""

    def __post_init__(self) -> None:
        for name, option in self.declared().items():
            value = getattr(self, name)
            if value is None and not option.is_required:
                object.__setattr__(self, name, option.default)
            elif not (isinstance(value, str) and value == "" and option.choices):
                option.verify(option.called or option.spelling.removeprefix("--"), value)

    @classmethod
    @cache
    def declared(cls) -> Mapping[str, Declared]:
        """Its options by their keywords, in the order of their topics."""
        found: dict[str, Declared] = {}
        for group in reversed(cls.__mro__):
            for name, annotation in get_annotations(group).items():
                if hasattr(annotation, "__metadata__"):  # as only Annotated has
                    own, about = get_args(annotation)
                    about = replace(found[name], **about.changes) if isinstance(about, Differs) else about
                    found[name] = replace(about, name=name, annotation=own)
        for each in fields(cls):
            default: Settings = {"is_required": True} if each.default is MISSING else {"default": each.default}
            found[each.name] = replace(found[each.name], is_positional=not each.kw_only, **default)
        return dict(sorted(found.items(), key=lambda item: list(Topic).index(item[1].topic)))

    def part(self, group: type[Group], **changes: Any) -> Group:
        """Another group, with the values of the options that both have, but for these changes."""
        return group(**{name: value for name, value in vars(self).items() if name in group.declared()} | changes)

    def beyond(self, *groups: type["Options"], but: Collection[str] = ()) -> Settings:
        """The options that are not at their defaults, leaving out those of these groups and those named."""
        left_out = {*but, *(name for group in groups for name in group.declared())}
        return {
            each.name: value
            for each in fields(self)
            if each.name not in left_out
            and (value := getattr(self, each.name)) is not None
            and (each.default is None or value != each.default)
        }


@dataclass(frozen=True)
class Request(Options):
    """All the options of one command. The command line, Python and the app each make one."""

    verb: ClassVar[str]
