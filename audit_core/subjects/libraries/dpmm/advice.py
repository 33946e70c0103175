"""What a reader must know about dpmm 0.1.9, what mends each of its leaks, and a script that calls it."""

from typing import TYPE_CHECKING

import numpy as np

from audit_core.tables.pair import Pair

if TYPE_CHECKING:
    from audit_core.subjects.libraries.dpmm import Dpmm

_NO_SETTING = "No setting of dpmm removes this."
_OWN_CODES = "encode the table yourself with public bins, and fit the model with domain= (--interface model)."
_SCRIPT = """from dpmm.{module} import {name}


def play(table, schema, folder):
    subject = {name}({arguments})
{fit}
    rows = subject.generate({rows})
    numbers, sizes = {{}}, inner.model.domain
    for _, noisy, _, clique in inner.measures:
        ordered = sizes.canonical(clique)
        cells = np.reshape(noisy, [sizes[name] for name in clique]).transpose([clique.index(name) for name in ordered])
        numbers.setdefault(label(*ordered), cells)
    numbers["selected"] = [label(*sizes.canonical(clique)) for clique in inner.cliques]
    numbers.update({{f"bins or levels of {{name}}": [sizes[name]] for name in sizes.attrs}})
    return rows, numbers
"""
_FIT_MODEL = """    inner = subject.generator
    subject.fit(table)"""
_GIVE_DOMAIN = """    subject.set_domain({name: len(column["labels"]) for name, column in schema.items()})\n"""
_FIT_PIPELINE = """    inner, domain = subject.gen.generator, {{}}
    for name, column in schema.items():
        if column["type"] == "category":
            table[name], domain[name] = table[name].astype(object), {{"categories": column["labels"]}}
        else:
            bound = pd.Timestamp if column["type"] == "date" else float
            domain[name] = {{"lower": bound(column["min"]), "upper": bound(column["max"])}}
    subject.fit(table{domain})"""


def about_binning(subject: "Dpmm") -> list[str]:
    found = []
    if subject.binning_epsilon is None:
        found.append(
            "proc_epsilon=none makes dpmm bin without privacy, so this pipeline has no proof of any ε. The claim "
            "tested is its model's alone, and finding nothing does not make the binning private."
        )
    elif subject.is_pipeline:
        found.append(
            f"The pipeline is allowed ε = {subject.epsilon + subject.binning_epsilon:g}: dpmm spends the "
            f"{subject.epsilon:g} that it is given on the model, and proc_epsilon = {subject.binning_epsilon:g} more "
            "on binning."
        )
    return found


def notes(subject: "Dpmm") -> list[str]:
    found = ["No seed fixes dpmm's noise, so the figures vary when these runs are played afresh."]
    if subject.domain == "inferred":
        found.append("dpmm was given no domain. Its own log warns that it then reads one from the data.")
    return found


def not_tested(subject: "Dpmm") -> list[str]:
    gaps = []
    if not subject.stock:
        steps = (
            "inference and sampling: ours stood in, and they"
            if subject.graph == "fixed"
            else "inference: ours stood in. Both"
        )
        gaps.append(f"dpmm's own {steps} only post-process noisy values.")
    if subject.is_pipeline and not subject.stores:
        gaps.append(
            "The files that store() saves. They hold raw values, which the hunt or option store=true will show."
        )
    return gaps


def remedy(subject: "Dpmm", cause: str, pair: Pair) -> str | None:
    rounds = dict(subject.options).get("rounds")
    if cause == "files":
        return (
            f"{_NO_SETTING} store() writes processing.joblib, whose binners keep the raw values. Release the "
            "synthetic rows, and keep the stored pipeline private (--option store=false)."
        )
    if cause == "float bits":
        return (
            f"{_NO_SETTING} dpmm draws its noise at 0.0 and then adds it in floating point. Do not release the "
            "generator's `measures`; neither generate() nor store() does (--probe none)."
        )
    if subject.domain == "inferred":
        return "Pass domain= with every column's categories or bounds (--domain given)."
    if subject.binning_epsilon is None and cause != "missing values":
        return "Give proc_epsilon a number, so that the bins are chosen privately (--option proc_epsilon=0.1)."
    if isinstance(rounds, int) and 0.9 * len(pair.schema) > rounds:
        return "Leave rounds at its default, or make it at least the number of columns. With fewer, AIM overspends."
    if subject.is_pipeline and np.isnan(pair.target).any():
        return (
            f"{_NO_SETTING} Fill missing values with a declared label or a public number before fit(), or {_OWN_CODES}"
        )
    if subject.is_pipeline and cause == "model shape" and dict(subject.options).get("n_bins", "auto") == "auto":
        return 'Give n_bins a number (--option n_bins=10). With "auto" it follows the true number of rows.'
    if subject.is_pipeline:
        return f"{_NO_SETTING} The pipeline treats a constant column apart, whatever its domain. Instead, {_OWN_CODES}"
    if subject.generator == "privbayes":
        return f"{_NO_SETTING} PrivBayes' score is more sensitive than its selection assumes. Use MST or AIM."
    return None


def script(subject: "Dpmm") -> str:
    name, arguments = subject.constructor()
    given = subject.domain == "given"
    if subject.is_pipeline:
        fit = _FIT_PIPELINE.format(domain=", domain=domain" * given) + "\n    subject.store(folder)" * subject.stores
    else:
        fit = _GIVE_DOMAIN * given + _FIT_MODEL
    return _SCRIPT.format(
        module="pipelines" if subject.is_pipeline else "models",
        name=name,
        arguments=", ".join(f"{key}={value!r}" for key, value in arguments.items()),
        fit=fit,
        rows=subject.synthetic_rows,
    )
