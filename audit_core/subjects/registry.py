"""From the settings that a user gives to a Subject. The only place that knows every kind by name."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from audit_core.checks import InputError, check_choice, given, refuse
from audit_core.option_text import Option
from audit_core.subjects.base import Subject
from audit_core.subjects.hosted.code import load_code
from audit_core.subjects.hosted.subject import Hosted
from audit_core.subjects.libraries.dpmm import Dpmm
from audit_core.subjects.libraries.subject import library_subject
from audit_core.subjects.simulated import Simulated


def _simulated(*, usual_graph: str, interface: str = "model", domain: str = "given", **settings: Any) -> Subject:
    if (interface, domain) != ("model", "given"):
        raise InputError("Pipelines and an inferred domain need dpmm with an adaptive graph.")
    return Simulated(**settings)


def _dpmm(*, usual_graph: str, **settings: Any) -> Subject:
    whole = settings.get("interface") == "pipeline" or settings.get("domain") == "inferred"
    settings.setdefault("graph", "adaptive" if whole or settings.get("generator") == "privbayes" else usual_graph)
    return Dpmm(**settings)


ENGINES: dict[str, Callable[..., Subject]] = {
    "simulated": _simulated,
    "dpmm": _dpmm,
    "dpmm-stock": partial(_dpmm, stock=True),
}


def build_subject(
    *,
    mechanism: Any = None,
    synthesizer: Any = None,
    library: str | None = None,
    python: object = None,
    timeout: float | None = None,
    epsilon: float = 1.0,
    delta: float = 0.01,
    options: Mapping[str, Option] | None = None,
    synthetic_rows: int | None = None,
    usual_graph: str = "fixed",
    **built_in: Any,
) -> Subject:
    """The arguments are those of `audit`; None stands for one that was not given."""
    shared = given(epsilon=epsilon, delta=delta, options=tuple((options or {}).items()), synthetic_rows=synthetic_rows)
    if library is not None:
        refuse(
            "with a library, which is named as NAME:ALGORITHM", mechanism=mechanism, synthesizer=synthesizer, **built_in
        )
        return library_subject(library, python=str(python or ""), **shared, **given(timeout=timeout))
    if mechanism is None and synthesizer is None:
        refuse("without a mechanism, a synthesizer or a library", python=python, timeout=timeout)
        check_choice("engine", engine := built_in.pop("engine", None) or "dpmm", ENGINES)
        return ENGINES[engine](**shared, **given(**built_in), usual_graph=usual_graph)
    style = "synthesizer" if mechanism is None else "mechanism"
    if mechanism is not None:
        built_in |= {"synthesizer": synthesizer, "synthetic_rows": synthetic_rows}
    refuse(f"with a {style}, which decides that for itself", **built_in)
    source = synthesizer if mechanism is None else mechanism
    return Hosted(
        **shared, style=style, code=load_code(style, source, python=str(python or ""), **given(timeout=timeout))
    )
