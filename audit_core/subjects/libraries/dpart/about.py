"""dpart 0.1.2. Its pinned NumPy has no build for Python 3.11."""

from pathlib import Path

from audit_core.privacy.claims import REPLACE
from audit_core.subjects.libraries.library import Algorithm, Library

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
)
