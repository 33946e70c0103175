"""DataSynthesizer 0.1.13."""

from pathlib import Path

from audit_core.privacy.claims import REPLACE
from audit_core.subjects.libraries.library import Algorithm, Library

LIBRARY = Library(
    name="datasynthesizer",
    folder=Path(__file__).parent,
    distribution="datasynthesizer",
    megabytes=350,
    algorithms=dict.fromkeys(("independent", "privbayes"), Algorithm(claim="pure")),
    relation=REPLACE,
    claim_source="inject_laplace_noise takes a histogram's sensitivity to be 2/n, with n public.",
    saves="Its model is a description in JSON, which is read unless release_description is false.",
    defaults={"fresh_seed": False, "public_schema": False, "release_description": True},
    safe={"fresh_seed": True, "public_schema": True, "release_description": False},
)
