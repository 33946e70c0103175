"""synthcity 0.2.12. It needs a PyTorch older than 2.3, and imports image and time-series packages even for tables."""

from pathlib import Path

from audit_core.privacy.claims import ADD_REMOVE
from audit_core.subjects.leaks import DOMAIN_KINDS, LeakKind
from audit_core.subjects.libraries.library import Algorithm, Cause, Environment, Library, Promise

_SMALL_GAN = "It trains for 2 rounds, with one hidden layer of 16 units. The defaults are hundreds of rounds and units."

LIBRARY = Library(
    name="synthcity",
    folder=Path(__file__).parent,
    distribution="synthcity",
    environment=Environment(megabytes=6500, is_large=True),
    algorithms={
        "privbayes": Algorithm(claim="pure", weight=3, is_too_slow_for_a_game=True),
        "aim": Algorithm(claim="approx", weight=3, is_too_slow_for_a_game=True),
        "dpgan": Algorithm(
            claim="approx", weight=3, is_too_slow_for_a_game=True, least_rows=400, departures=(_SMALL_GAN,)
        ),
        "pategan": Algorithm(
            claim="approx", weight=3, is_too_slow_for_a_game=True, least_rows=400, departures=(_SMALL_GAN,)
        ),
    },
    promise=Promise(
        quotation="A differentially private method for releasing high-dimensional data.",
        where="its README, of PrivBayes (the other three plugins take an ε and a δ)",
    ),
    calibrated_for=ADD_REMOVE,
    claim_source="its AIM takes a count's sensitivity to be 1, and its DP-GAN is accounted by Opacus.",
    call="Plugins().get(name, epsilon=…).fit(df), then generate(count)",
    departures=("The plugin is imported from its module, so that the others need not be installed.",),
    defaults_take_schema=False,
    saves="save_to_file() pickles the fitted plugin, and its README shows that.",
    invites_pickling=True,
    defaults={"fresh_seed": False},
    causes=(
        Cause(
            kinds=[LeakKind.REPEATED_OUTPUT],
            line="synthcity/plugins/core/plugin.py:224",
            code="enable_reproducible_results(self.random_state)",
            what="seeds the noise with random_state, which is 0 by default.",
            warning="Its reference documents that default.",
            when={"fresh_seed": [False]},
        ),
        Cause(
            kinds=DOMAIN_KINDS,
            line="synthcity/plugins/privacy/plugin_privbayes.py:157",
            code="LabelEncoder().fit(data[col])",
            what="takes a column's values from the data, and numbers are treated as labels too.",
            when={"algorithm": ["privbayes"]},
        ),
    ),
)
