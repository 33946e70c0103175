"""dpart 0.1.2. Its pinned NumPy has no build for Python 3.11."""

from pathlib import Path

from audit_core.privacy.claims import REPLACE
from audit_core.subjects.leaks import DOMAIN_KINDS, LeakKind
from audit_core.subjects.libraries.dpart import scripts
from audit_core.subjects.libraries.library import Algorithm, Cause, Environment, Library, Promise

LIBRARY = Library(
    name="dpart",
    folder=Path(__file__).parent,
    distribution="dpart",
    python="3.10",
    environment=Environment(megabytes=320),
    algorithms=dict.fromkeys(("independent", "privbayes"), Algorithm(claim="pure")),
    promise=Promise(
        quotation="a positive real number which defines the overall privacy budget to be used across the fitting step",
        where="its README, of the argument epsilon",
    ),
    calibrated_for=REPLACE,
    claim_source="ProbabilityTensor takes a table of counts to have sensitivity 2.",
    call="PrivBayes(epsilon).fit(df), then sample(n)",
    departures=("It samples a fixed number of rows. Its README samples as many as the table has.",),
    defaults_take_schema=False,
    saves="It has no way to save a model.",
    defaults={"public_schema": False},
    adjusted={"public_schema": True},
    adjusted_call="Public codes, with every category in bounds=",
    causes=(
        Cause(
            kinds=DOMAIN_KINDS,
            line="dpart/dpart.py:87",
            script=scripts.CATEGORIES,
            code="series.unique()",
            what="takes categories from the data, as line 94 takes bounds.",
            warning="Its README documents this, and it warns of it for categories. For numbers it makes the warning, "
            "but does not issue it.",
            when={"public_schema": [False]},
        ),
        Cause(
            kinds=[LeakKind.EXCEPTION],
            line="dpart/dpart.py:96",
            script=scripts.REFUSAL,
            code="fit_transform(df[[col]])",
            what="hands numbers to scikit-learn, which refuses the empty range of a constant column, and later a "
            "missing number.",
            when={"public_schema": [False]},
        ),
        Cause(
            kinds=DOMAIN_KINDS,
            line="dpart/engines/priv_bayes.py:9",
            script=scripts.BOUNDS_DROPPED,
            code='epsilon=epsilon, prediction_matrix="infer"',
            what="does not pass bounds= on, so the categories still come from the data.",
            when={"algorithm": ["privbayes"]},
        ),
        Cause(
            kinds=DOMAIN_KINDS,
            line="dpart/methods/utils/bin_encoder.py:19",
            script=scripts.ENCODER,
            code="self.encoder.fit(",
            what="fits its encoder to the data again, whatever the bounds.",
        ),
    ),
)
