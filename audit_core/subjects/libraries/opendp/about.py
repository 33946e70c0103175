"""opendp[mbi] 0.16."""

from pathlib import Path

from audit_core.privacy.claims import ADD_REMOVE
from audit_core.subjects.libraries.library import Algorithm, Library

LIBRARY = Library(
    name="opendp",
    folder=Path(__file__).parent,
    distribution="opendp",
    megabytes=1200,
    algorithms={
        "mst": Algorithm(
            claim="zcdp",
            has_shortcut=True,
            seconds=0.15,
            caveat="With eight columns at ε = 1, rounding in _mst/__init__.py leaves too little budget for a query, "
            "and every fit fails. That does not depend on the rows, so it is no leak.",
        ),
        "aim": Algorithm(claim="zcdp", has_shortcut=True, seconds=0.3),
    },
    relation=ADD_REMOVE,
    claim_source="its input metric is the symmetric distance, and it is given ρ.",
    saves="It has no way to save a model. Its rows are read, with sums of its noisy or fitted counts.",
)
