"""From the settings that a user gives to a Subject. The only place that knows every kind by name."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from audit_core.errors import InputError, check_between, check_choice, check_flag, given, refuse
from audit_core.limits import DEFAULT_TIMEOUT, TIMEOUT_RANGE
from audit_core.subjects.base import Subject
from audit_core.subjects.hosted.code import load_code, load_script
from audit_core.subjects.hosted.subject import Hosted
from audit_core.subjects.libraries.catalogue import LIBRARIES
from audit_core.subjects.libraries.dpmm.subject import AsLibrary, Dpmm
from audit_core.subjects.libraries.subject import Installed
from audit_core.subjects.option_text import Option
from audit_core.subjects.simulated import Simulated

if TYPE_CHECKING:
    from audit_core.options.groups import SubjectOptions


def _simulated(interface: str = "model", domain: str = "given", **settings: Any) -> Subject:
    if (interface, domain) != ("model", "given"):
        raise InputError("Pipelines and an inferred domain need dpmm with an adaptive graph.")
    return Simulated(**settings)


def _dpmm(options: dict[str, Option], *, whole: bool, **settings: Any) -> Dpmm:
    """Both spellings end here."""
    is_pipeline = settings.get("interface") == "pipeline"
    must_be_whole = is_pipeline or settings.get("domain") == "inferred" or settings.get("generator") == "privbayes"
    settings.setdefault("graph", "adaptive" if whole or must_be_whole else "fixed")
    if whole and is_pipeline:
        options = {"store": True} | options
    return Dpmm(options=tuple(options.items()), **settings)


def library_subject(
    named: str,
    options: Mapping[str, Option] | None = None,
    *,
    python: str = "",
    timeout: float = DEFAULT_TIMEOUT,
    **settings: Any,
) -> Dpmm | Installed:
    """`named` is NAME or NAME:ALGORITHM; the first algorithm is the default."""
    name, _, algorithm = str(named).casefold().partition(":")
    check_choice("library", name, LIBRARIES)
    algorithm, options = algorithm or next(iter(LIBRARIES[name].algorithms)), dict(options or {})
    check_choice(f"An algorithm of {name}", algorithm, LIBRARIES[name].algorithms)
    check_between("timeout", timeout, *TIMEOUT_RANGE)
    if name != "dpmm":
        settings |= {"python": python, "timeout": timeout, "options": tuple(options.items())}
        return Installed(name=name, algorithm_name=algorithm, **settings)
    stock, encodes = options.pop("stock", False), options.pop("public_schema", False)
    check_flag("stock", stock)
    check_flag("public_schema", encodes)
    if encodes:
        options["public_schema"] = True
    settings |= {"generator": algorithm, "interface": "model" if encodes else "pipeline", "stock": stock}
    return _dpmm(options, whole=True, as_library=AsLibrary(python=python, timeout=timeout), **settings)


def build_subject(asked: "SubjectOptions", *, whole: bool = False) -> Subject:
    """With `whole`, dpmm has the defaults of a search for leaks: it selects its marginals, and a pipeline is saved."""
    options = dict(asked.options or {})
    shared = given(epsilon=asked.epsilon, delta=asked.delta, synthetic_rows=asked.synthetic_rows)
    hosting = given(python=str(asked.python or ""), timeout=asked.timeout)
    algorithm = given(
        generator=asked.generator, graph=asked.graph, order=asked.order, interface=asked.interface, domain=asked.domain
    )
    own_code = given(mechanism=asked.mechanism, synthesizer=asked.synthesizer, script=asked.script)
    if asked.library is not None:
        refuse("with a library, which is named as NAME:ALGORITHM", **own_code, engine=asked.engine, **algorithm)
        return library_subject(asked.library, options, **hosting, **shared)
    if not own_code:
        refuse("without a mechanism, a synthesizer, a script or a library", python=asked.python, timeout=asked.timeout)
        if asked.engine == "simulated":
            return _simulated(options=tuple(options.items()), **shared, **algorithm)
        return _dpmm(options, whole=whole, stock=asked.engine == "dpmm-stock", **shared, **algorithm)

    style, source = next(iter(own_code.items()))
    algorithm |= {other: code for other, code in own_code.items() if other != style}
    if style == "mechanism" or (style == "script" and "{rows}" not in str(source)):
        algorithm["synthetic_rows"] = asked.synthetic_rows
    if style == "script":
        algorithm["option"] = options or None
    refuse(f"with a {style}, which decides that for itself", engine=asked.engine, **algorithm)
    code = load_script(source, **hosting) if style == "script" else load_code(style, source, **hosting)
    return Hosted(**shared, options=tuple(options.items()), style=style, code=code)
