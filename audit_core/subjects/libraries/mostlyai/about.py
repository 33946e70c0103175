"""mostlyai-engine 2.7.3: its model for flat tables, trained by DP-SGD through Opacus."""

from pathlib import Path

from audit_core.privacy.claims import ADD_REMOVE
from audit_core.subjects.leaks import DOMAIN_KINDS
from audit_core.subjects.libraries.library import Algorithm, Cause, Environment, Library, Promise
from audit_core.subjects.libraries.mostlyai import scripts

LIBRARY = Library(
    name="mostlyai",
    folder=Path(__file__).parent,
    distribution="mostlyai-engine",
    environment=Environment(megabytes=1700, is_large=True, wants_cpu_torch=True),
    algorithms={"argn": Algorithm(claim="approx", weight=14, is_slow=True, least_rows=200)},
    promise=Promise(
        quotation="Only model checkpoints with epsilon values below this limit will be retained.",
        where="its reference, of max_epsilon",
    ),
    calibrated_for=ADD_REMOVE,
    claim_source="it trains through Opacus, with Poisson sampling.",
    call="TabularARGN(differential_privacy=DifferentialPrivacyConfig(…)).fit(df), then sample(n_samples)",
    departures=(
        "Differential privacy is turned on. It is off in its README's first call.",
        "value_protection_epsilon is a tenth of ε, as its default of 1 is of the default max_epsilon of 10.",
        "It trains its small model for one epoch, where the default is the medium one for up to 100.",
    ),
    defaults_take_schema=False,
    saves=(
        "Its model lives in a workspace, which is temporary unless workspace_dir is given. Its folder OriginalData "
        "is a working copy of the input, and is not counted."
    ),
    causes=(
        Cause(
            kinds=DOMAIN_KINDS,
            line="mostlyai/engine/_common.py:842",
            script=scripts.THRESHOLD,
            code="if nc >= threshold",
            what="keeps each label of the data whose noisy count reaches 5. That threshold does not grow with the "
            "noise, so a label that one person has is often kept, and no δ pays for it.",
        ),
    ),
)
