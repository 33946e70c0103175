"""privsyn-core 0.1.1."""

from pathlib import Path

from audit_core.privacy.claims import ADD_REMOVE
from audit_core.subjects.leaks import LeakKind
from audit_core.subjects.libraries.library import Algorithm, Cause, Environment, Library, Promise, Recipe
from audit_core.subjects.libraries.privsyn import scripts

_RECIPE = Recipe(
    imports="from privsyn import PrivSynModel",
    synthesize="""def synthesize(codes, sizes):
    steps = {"update_iterations": 5, "consist_iterations": 25}
    model = PrivSynModel(epsilon=EPSILON, delta=DELTA, extra_params=steps)  # and no random_state
    return model.fit(codes, sizes).sample(ROWS)""",
)

LIBRARY = Library(
    name="privsyn",
    folder=Path(__file__).parent,
    distribution="privsyn-core",
    environment=Environment(megabytes=120),
    algorithms={"privsyn": Algorithm(claim="approx", weight=4, recipe=_RECIPE)},
    promise=Promise(
        quotation="Standalone PrivSyn core for differentially private discrete tabular synthesis.",
        where="its summary (its README's call takes an ε and a δ)",
    ),
    calibrated_for=ADD_REMOVE,
    claim_source="its marg_add_sensitivity is 1, and it converts the budget to ρ.",
    call="PrivSynModel(epsilon, delta, random_state=0).fit(codes, domain), then sample(n)",
    departures=(
        "It runs its README's 5 and 25 iterations of post-processing. Without extra_params it would run 50 and 501.",
        "The files that it would leave in the system's temporary folder go to a folder of ours, and are read.",
    ),
    takes_only_codes=True,
    saves="It writes its selected marginals and its noisy scores to files, and those are read.",
    defaults={"fresh_seed": False},
    adjusted={"fresh_seed": True},
    adjusted_call="The same without random_state",
    causes=(
        Cause(
            kinds=[LeakKind.REPEATED_OUTPUT, LeakKind.FILE_CONTENTS],
            line="privsyn/api.py:54",
            script=scripts.SEED,
            code="temporary_numpy_seed(self.random_state)",
            what=(
                "seeds the noise with random_state, which its README's call sets to 0. The argument's default is None."
            ),
            when={"fresh_seed": [False]},
        ),
    ),
)
