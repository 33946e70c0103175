"""opendp[mbi] 0.16."""

from pathlib import Path

from audit_core.privacy.claims import ADD_REMOVE
from audit_core.subjects.libraries.library import Algorithm, Environment, Library, Promise

_UNTRACED = "Its noise is added within a compiled polars query, where a trace cannot follow."

# With keys of its own it measures only a part of each marginal, which our inference does not model.
LIBRARY = Library(
    name="opendp",
    folder=Path(__file__).parent,
    distribution="opendp",
    environment=Environment(megabytes=1200),
    algorithms={
        "mst": Algorithm(
            claim="zcdp",
            has_shortcut=True,
            shortcut_needs="public_schema",
            weight=1.5,
            caveat="For some numbers of columns, such as eight at ε = 1, rounding in _mst/__init__.py:226 leaves too "
            "little budget for a query, and every fit fails. That does not depend on the rows, so it is no leak. "
            + _UNTRACED,
        ),
        "aim": Algorithm(claim="zcdp", has_shortcut=True, shortcut_needs="public_schema", weight=1.5, caveat=_UNTRACED),
    },
    promise=Promise(
        quotation="Greatest number of records or identifiers a privacy unit may contribute to microdata",
        where="its reference, of the contributions in unit_of (the budget is given as ρ)",
        relation=ADD_REMOVE,
    ),
    calibrated_for=ADD_REMOVE,
    claim_source="its input metric is the symmetric distance, and it is given ρ.",
    call="context.query(rho, delta).contingency_table(cuts, algorithm).release(), then synthesize()",
    departures=(
        "A person has one row, and no column is given keys, so it chooses them all. Its example gives those of one.",
        "It samples a fixed number of rows, where the default is its noisy estimate of the table's.",
    ),
    saves="It has no way to save a model. With public keys, sums of its noisy or fitted counts are read too.",
    defaults={"public_schema": False},
    adjusted={"public_schema": True},
    adjusted_call="make_contingency_table with public keys for every column, then synthesize(rows)",
)
