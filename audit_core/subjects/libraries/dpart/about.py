"""dpart 0.1.2. Its pinned NumPy has no build for Python 3.11."""

from pathlib import Path

from audit_core.privacy.claims import REPLACE
from audit_core.subjects.leaks import DOMAIN_KINDS, LeakKind
from audit_core.subjects.libraries.library import Algorithm, Cause, Library

LIBRARY = Library(
    name="dpart",
    folder=Path(__file__).parent,
    distribution="dpart",
    python="3.10",
    megabytes=320,
    algorithms=dict.fromkeys(("independent", "privbayes"), Algorithm(claim="pure")),
    relation=REPLACE,
    claim_source="ProbabilityTensor takes a table of counts to have sensitivity 2.",
    saves="It has no way to save a model, so only the rows are read.",
    defaults={"public_schema": False},
    safe={"public_schema": True},
    causes=(
        Cause(
            kinds=DOMAIN_KINDS,
            source="normalise, in dpart.py, takes categories and bounds from the data.",
            warning="It warns of this for categories. For numbers it makes the warning, but does not issue it.",
            remedy="Pass bounds=. That is not enough: see the finding at the safe settings.",
            when={"public_schema": [False]},
        ),
        Cause(
            kinds=[LeakKind.EXCEPTION],
            source="scikit-learn refuses the empty range of a constant number column, and a missing number.",
            remedy="Encode the table from a public schema first (--option public_schema=true).",
            when={"public_schema": [False]},
        ),
        Cause(
            kinds=DOMAIN_KINDS,
            source="ProbabilityTensor.fit sizes its table by the largest code in the data, whatever the bounds.",
            remedy="No setting removes this.",
        ),
    ),
)
