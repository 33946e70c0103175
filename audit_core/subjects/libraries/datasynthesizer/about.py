"""DataSynthesizer 0.1.13."""

from pathlib import Path

from audit_core.privacy.claims import REPLACE
from audit_core.subjects.leaks import DOMAIN_KINDS, LeakKind
from audit_core.subjects.libraries.library import Algorithm, Cause, Library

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
    causes=(
        Cause(
            kinds=[LeakKind.REPEATED_OUTPUT],
            source="Describing and generating both seed NumPy with their argument seed, which is 0 by default.",
            remedy="Pass a fresh, secret seed to both (--option fresh_seed=true).",
            when={"fresh_seed": [False]},
        ),
        Cause(
            kinds=[*DOMAIN_KINDS, LeakKind.SAVED_VALUES],
            source="infer_domain takes labels and bounds from the data, and the description holds them without noise.",
            remedy="Encode the table from a public schema first (--option public_schema=true).",
            when={"public_schema": [False]},
        ),
        Cause(
            kinds=DOMAIN_KINDS,
            source="lib/PrivBayes.py sizes each noisy table by the largest code in the data, whatever the domain.",
            remedy="No setting removes this. Use the independent-attribute mode, or another library.",
            when={"algorithm": ["privbayes"]},
        ),
    ),
)
