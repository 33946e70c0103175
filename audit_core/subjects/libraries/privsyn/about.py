"""privsyn-core 0.1.1."""

from pathlib import Path

from audit_core.privacy.claims import ADD_REMOVE
from audit_core.subjects.libraries.library import Algorithm, Library

LIBRARY = Library(
    name="privsyn",
    folder=Path(__file__).parent,
    distribution="privsyn-core",
    megabytes=120,
    algorithms={"privsyn": Algorithm(claim="zcdp", seconds=0.5)},
    relation=ADD_REMOVE,
    claim_source="its marg_add_sensitivity is 1, and it converts the budget to ρ.",
    saves="It writes its selected marginals under artifact_root, and those files are read.",
)
