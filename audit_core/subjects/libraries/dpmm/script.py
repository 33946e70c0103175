"""The part of a finding's script that calls the untouched dpmm."""

import inspect

from audit_core.subjects.libraries.dpmm.settings import DpmmSettings
from audit_core.subjects.libraries.in_host import public_schema

_START = """from dpmm.{module} import {name}


def play(table, schema, folder):
    subject = {name}({arguments})"""
_GIVE_DOMAIN = """    subject.set_domain({name: len(column["labels"]) for name, column in schema.items()})"""
_FIT_MODEL = """    inner = subject.generator
    subject.fit(table)"""
_FIT_ENCODED = """    schema = with_fine_edges(schema)
    codes, sizes = encode(table, schema)
    subject.set_domain(sizes)
    subject.fit(codes)
    return decode(subject.generate({rows}), schema), {{}}
"""
_PIPELINE_DOMAIN = """    inner, domain = subject.gen.generator, {}
    for name, column in schema.items():
        if column["type"] == "category":
            table[name], domain[name] = table[name].astype(object), {"categories": column["labels"]}
        else:
            bound = pd.Timestamp if column["type"] == "date" else float
            domain[name] = {"lower": bound(column["min"]), "upper": bound(column["max"])}"""
_RELEASE = """    rows = subject.generate({rows})
    numbers, sizes = {{}}, inner.model.domain
    for _, noisy, _, clique in inner.measures:
        ordered = sizes.canonical(clique)
        cells = np.reshape(noisy, [sizes[name] for name in clique]).transpose([clique.index(name) for name in ordered])
        numbers.setdefault(label(*ordered), cells)
    numbers["selected"] = [label(*sizes.canonical(clique)) for clique in inner.cliques]
    numbers.update({{f"bins or levels of {{name}}": [sizes[name]] for name in sizes.attrs}})
    return rows, numbers
"""


def script_of(subject: DpmmSettings) -> str:
    """What `Subject.script` gives."""
    name, arguments = subject.constructor()
    start = _START.format(
        module="pipelines" if subject.is_pipeline else "models",
        name=name,
        arguments=", ".join(f"{key}={value!r}" for key, value in arguments.items()),
    )
    if subject.encodes:
        helpers = inspect.getsource(public_schema).replace("from __future__ import annotations\n", "")
        return "\n".join([helpers, start, _FIT_ENCODED.format(rows=subject.synthetic_rows)])
    return "\n".join([start, *_fit_lines(subject), _RELEASE.format(rows=subject.synthetic_rows)])


def _fit_lines(subject: DpmmSettings) -> list[str]:
    has_domain = subject.domain == "given"
    if not subject.is_pipeline:
        return [_GIVE_DOMAIN, _FIT_MODEL] if has_domain else [_FIT_MODEL]
    lines = [_PIPELINE_DOMAIN, "    subject.fit(table, domain=domain)" if has_domain else "    subject.fit(table)"]
    if subject.stores:
        lines.append("    subject.store(folder)")
    return lines
