"""What every result is: a typed model that names its kind. It is the JSON, the Python object and what is shown."""

import inspect
import json
import math
import re
from collections.abc import KeysView, Mapping
from enum import Enum
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from audit_core.console import for_console
from audit_core.errors import InputError, check_choice
from audit_core.outputs import written_whole
from audit_core.present.plot import Plot, rounded
from audit_core.version import FORMAT_VERSION

if TYPE_CHECKING:
    import pandas as pd

File = str | PathLike[str]
Plots = dict[str, tuple[str, Plot]]  # by name, each with its caption. The first is the main one
PICTURES = (".svg", ".png", ".pdf")
FIELDS_HEADING = "Attributes:"
_OTHER_PICTURES = (".jpg", ".jpeg", ".gif", ".webp", ".tif", ".tiff", ".bmp", ".eps")
_LIST_OF_NUMBERS = re.compile(r"\[\n\s+((?:[-\d.e+]+,?\n\s+)+)\]")


def plain_data(value: Any) -> Any:
    """As JSON can hold it. That has no infinity, which a threshold can be, and no NaN, which μ is at δ = 0."""
    if isinstance(value, dict):
        return {key: plain_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_data(item) for item in value]
    if isinstance(value, Enum):
        return value.value
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


Count = Annotated[int, Field(strict=True, ge=0, le=10**15), BeforeValidator(plain_data)]
Figure = Annotated[float | None, AfterValidator(plain_data)]  # None where it would be infinite or NaN


def check_report_name(path: File) -> None:
    """Refuse the ending of a picture that cannot be made, which would else be given HTML."""
    if Path(path).suffix.lower() in _OTHER_PICTURES:
        raise InputError(f"A report is saved as .html, and its chart as {', '.join(PICTURES)}; got {Path(path).name}.")


def write(path: File, content: bytes) -> None:
    """Whole, or not at all."""
    with written_whole(path) as file:
        file.write(content)


class Part(BaseModel):
    """A result, or a part of one. A key that its model lacks is kept, so that every saved file opens whole."""

    model_config = ConfigDict(
        extra="allow",
        frozen=True,
        hide_input_in_errors=True,
        defer_build=True,
        validate_by_name=True,
        serialize_by_alias=True,
        use_attribute_docstrings=True,
    )

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        """`help` shows no attribute's docstring, so the class's own lists them."""
        fields = [f"    {name}: {field.description or ''}".rstrip(": ") for name, field in cls.model_fields.items()]
        cls.__doc__ = "\n".join([inspect.cleandoc(cls.__doc__ or ""), "", FIELDS_HEADING, *fields])

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it. JSON has no infinity and no NaN, so those are None."""
        return plain_data(self.model_dump())  # pydantic's own JSON refuses a file name that is not valid Unicode

    def __getitem__(self, key: str) -> Any:
        """A value of `to_dict()`."""
        return self.to_dict()[key]

    def __contains__(self, key: str) -> bool:
        return key in self.to_dict()

    def get(self, key: str, default: Any = None) -> Any:
        """A value of `to_dict()`, or else the default."""
        return self.to_dict().get(key, default)

    def __eq__(self, other: object) -> bool:
        return self.to_dict() == other if isinstance(other, dict) else super().__eq__(other)

    def keys(self) -> KeysView[str]:
        """Those of `to_dict()`. With these, `dict` takes a Part, and a DataFrame takes a list of them."""
        return self.to_dict().keys()


Mapping.register(Part)


class Points(Part):
    """The points of a chart. Each list holds one coordinate, so all are equally long, and none is empty."""

    @model_validator(mode="after")
    def _has_whole_points(self) -> Self:
        lengths = {len(values) for values in vars(self).values() if isinstance(values, list)}
        if len(lengths) > 1 or 0 in lengths:
            raise PydanticCustomError("ragged", "its lists are empty, or of different lengths")
        return self

    @classmethod
    def from_frame(cls, frame: "pd.DataFrame") -> Self:
        """From the columns that have its fields' names, rounded."""
        return cls(**{name: rounded(frame[name]) for name in cls.model_fields})


class Saved(Part):
    """Anything that `--json` prints. Print it for the whole story."""

    format_version: int = FORMAT_VERSION
    """Rises whenever a key changes its meaning."""
    kind: str
    """Which question it answers."""

    def _text(self) -> str:
        raise NotImplementedError

    def __str__(self) -> str:
        return for_console(self._text())

    def to_json(self) -> str:
        """With each list of numbers on one line."""
        text = json.dumps(self.to_dict(), indent=2)
        return _LIST_OF_NUMBERS.sub(lambda found: f"[{' '.join(found[1].split())}]", text)

    def save_json(self, path: File) -> None:
        """Write what `load_result` and `tight-audit show` reopen."""
        write(path, self.to_json().encode())


class Reported(Saved):
    """A result that has a report, and perhaps charts."""

    def plots(self) -> Plots:
        """What `charts` and the report are drawn from."""
        return {}

    def html(self, *, brief: bool = False) -> str:
        """One file that opens offline. `brief` gives the verdict and one chart, to stand in another page."""
        raise NotImplementedError

    def _repr_html_(self) -> str:
        return self.html(brief=True)

    @property
    def charts(self) -> dict[str, Any]:
        """Altair charts by name, such as "tradeoff", "tradeoff_log", "threshold", "budget", "evidence" or "ledger"."""
        return {name: plot.altair() for name, (_, plot) in self.plots().items()}

    def save_chart(self, path: File, name: str | None = None) -> None:
        """Write one of `charts`, by default the first, as SVG, PNG or PDF according to the ending of `path`."""
        from audit_core.present.pictures import picture  # Matplotlib is slow to load

        check_choice("The ending of a chart's file", ending := Path(path).suffix.lower(), PICTURES)
        if not (plots := self.plots()):
            raise InputError("This result has no chart: it has too few runs or fits, or was saved without its curve.")
        check_choice("name", name := name or next(iter(plots)), plots)
        write(path, picture(plots[name][1], ending[1:]))

    def save_report(self, path: File) -> None:
        """Write one HTML file that opens offline or, if `path` ends in .svg, .png or .pdf, the main chart."""
        check_report_name(path)
        if Path(path).suffix.lower() in PICTURES:
            self.save_chart(path)
        else:
            write(path, self.html().encode(errors="replace"))
