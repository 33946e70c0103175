"""The value of a generator's option, to and from its spelling on the command line."""

from contextlib import suppress

Option = bool | int | float | str | None


def read_option(text: str) -> Option:
    """A number, true, false or none where the text spells one, and otherwise text. Double quotes force text."""
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] == '"':
        return text[1:-1]
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)


def write_option(value: Option) -> str:
    """The spelling that `read_option` turns back into `value`. Text is quoted only if it would be misread."""
    if not isinstance(value, str):
        return str(value).lower()
    return value if read_option(value) == value else f'"{value}"'
