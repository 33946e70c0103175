"""mostlyai-engine 2.7.3: its model for flat tables, trained by DP-SGD through Opacus."""

from pathlib import Path

from audit_core.privacy.claims import ADD_REMOVE
from audit_core.subjects.libraries.library import Algorithm, Environment, Library, Promise

LIBRARY = Library(
    name="mostlyai",
    folder=Path(__file__).parent,
    distribution="mostlyai-engine",
    environment=Environment(megabytes=1700, is_large=True, wants_cpu_torch=True),
    algorithms={"argn": Algorithm(claim="approx", weight=3, is_too_slow_for_a_game=True, least_rows=1000)},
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
    saves="Its model lives in a workspace, which is temporary unless workspace_dir is given.",
)
