"""synthcity 0.2.12. It needs a PyTorch older than 2.3, and imports image and time-series packages even for tables."""

from dataclasses import replace
from pathlib import Path

from audit_core.privacy.claims import ADD_REMOVE
from audit_core.subjects.leaks import DOMAIN_KINDS, LeakKind
from audit_core.subjects.libraries.library import Algorithm, Cause, Environment, Library, Promise
from audit_core.subjects.libraries.synthcity import scripts

_SMALL_GAN = (
    "It trains for one round, with one hidden layer of 16 units and 2 clusters for each number. The defaults are "
    "hundreds of rounds and units, and 5 clusters."
)
_SLOW = Algorithm(claim="approx", weight=2.5, is_slow=True)

LIBRARY = Library(
    name="synthcity",
    folder=Path(__file__).parent,
    distribution="synthcity",
    environment=Environment(megabytes=6500, is_large=True),
    algorithms={
        "privbayes": replace(_SLOW, claim="pure"),
        "aim": replace(_SLOW, departures=("Its inference, which has no setting, is cut from 1,000 steps to one.",)),
        "dpgan": replace(_SLOW, departures=(_SMALL_GAN,)),
        "pategan": replace(
            _SLOW,
            departures=(_SMALL_GAN, "It has 2 linear teachers, where the default is 10 of XGBoost."),
            caveat="It discards the δ that it is given, and takes one from the number of rows.",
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
    adjusted={"fresh_seed": True},
    adjusted_call="The same with a fresh random_state",
    causes=(
        Cause(
            kinds=[LeakKind.REPEATED_OUTPUT],
            line="synthcity/plugins/core/plugin.py:224",
            script=scripts.SEED,
            code="enable_reproducible_results(self.random_state)",
            what="seeds the noise with random_state, which is 0 by default.",
            warning="Its reference documents that default.",
            when={"fresh_seed": [False]},
        ),
        Cause(
            kinds=DOMAIN_KINDS,
            line="synthcity/plugins/privacy/plugin_privbayes.py:157",
            script=scripts.VALUES,
            code="LabelEncoder().fit(data[col])",
            what="takes a column's values from the data, and numbers are treated as labels too.",
            when={"algorithm": ["privbayes"]},
        ),
        Cause(
            kinds=DOMAIN_KINDS,
            line="synthcity/plugins/core/models/tabular_aim.py:87",
            script=scripts.DOMAIN,
            code="X.nunique()",
            what="takes its domain from each column's number of different values in the data.",
            when={"algorithm": ["aim"]},
        ),
        Cause(
            kinds=DOMAIN_KINDS,
            line="synthcity/plugins/core/plugin.py:235",
            script=scripts.LABELS,
            code="X.encode()",
            what="takes each column's labels from the data, as line 228 takes its range, and spends no budget.",
        ),
    ),
)
