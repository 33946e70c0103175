"""opendp[mbi] 0.16."""

from pathlib import Path

from audit_core.privacy.claims import ADD_REMOVE
from audit_core.subjects.libraries.library import Algorithm, Library

LIBRARY = Library(
    name="opendp",
    folder=Path(__file__).parent,
    distribution="opendp",
    megabytes=1200,
    algorithms=dict.fromkeys(("mst", "aim"), Algorithm(claim="zcdp", has_shortcut=True)),
    relation=ADD_REMOVE,
    claim_source="its input metric is the symmetric distance, and it is given ρ.",
    saves="It has no way to save a model. The rows are read, with sums of the released noisy counts or, on a wide table, the model's one-way counts.",
)
