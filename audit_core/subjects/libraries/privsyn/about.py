"""privsyn-core 0.1.1."""

from pathlib import Path

from audit_core.privacy.claims import ADD_REMOVE
from audit_core.subjects.libraries.library import Algorithm, Environment, Library, Promise

LIBRARY = Library(
    name="privsyn",
    folder=Path(__file__).parent,
    distribution="privsyn-core",
    environment=Environment(megabytes=120),
    algorithms={"privsyn": Algorithm(claim="approx", weight=2)},
    promise=Promise(
        quotation="Standalone PrivSyn core for differentially private discrete tabular synthesis.",
        where="its summary (its README's call takes an ε and a δ)",
    ),
    calibrated_for=ADD_REMOVE,
    claim_source="its marg_add_sensitivity is 1, and it converts the budget to ρ.",
    call="PrivSynModel(epsilon, delta).fit(codes, domain), then sample(n)",
    departures=(
        "Its README's random_state=0 is left out. A fixed seed would fix the noise.",
        "It runs its README's 5 and 25 iterations of post-processing. Without extra_params it would run 50 and 501.",
        "The files that it would leave in the system's temporary folder go to a folder of ours, and are read.",
    ),
    takes_only_codes=True,
    saves="It writes its selected marginals and its noisy scores to files, and those are read.",
)
