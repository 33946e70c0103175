"""dpmm 0.1.9: its algorithms, and the cause of each of its leaks."""

from pathlib import Path

from audit_core.privacy.claims import ADD_REMOVE
from audit_core.subjects.leaks import DOMAIN_KINDS, LeakKind
from audit_core.subjects.libraries.dpmm import scripts
from audit_core.subjects.libraries.library import Algorithm, Cause, Environment, Library, Promise, Recipe

_IN_THE_MODEL = {
    "mst": "its raw measurements leak through floating point",
    "aim": "its raw measurements leak through floating point",
    "privbayes": "the graph that it selects can follow one record",
}
_NAMES = {"mst": "MST", "aim": "AIM", "privbayes": "PrivBayes"}
_NO_SETTING = "No setting of dpmm removes this."
_OWN_CODES = "encode the table yourself with public bins, and fit the model with domain= (--interface model)."
# A column that comes or goes changes the model's shape, and with it what can be selected and measured.
_SHAPE_KINDS = (LeakKind.MODEL_SHAPE, LeakKind.MEASUREMENT_SHAPE, LeakKind.GRAPH)

# `when` names the circumstances that `Dpmm.cause_of` works out. The first cause that fits is taken.
_CAUSES = (
    Cause(
        kinds=[LeakKind.SAVED_VALUES],
        line="dpmm/processing/table_binner.py:459",
        script=scripts.SAVED_VALUES,
        code="joblib.dump(self, path)",
        what="saves the fitted binners in processing.joblib, and PrivTree's keep the raw values.",
        remedy="Release the synthetic rows, and keep the stored pipeline private (--option store=false).",
        when={"interface": ["pipeline"]},
    ),
    Cause(
        kinds=[LeakKind.FLOAT_BITS],
        line="dpmm/models/base/mechanisms/mechanism.py:163",
        code="x + gaussian_noise(",
        what="draws its noise by itself, and only then adds it to the counts, in floating point.",
        remedy=f"{_NO_SETTING} Do not release the generator's `measures`; neither generate() nor store() does "
        "(--probe none).",
    ),
    Cause(
        kinds=[*DOMAIN_KINDS, *_SHAPE_KINDS],
        line="dpmm/processing/table_binner.py:216",
        script=scripts.GAPS,
        code="na_flag.any()",
        what="adds a column of flags for missing values only if the data has one.",
        warning="Its README documents that missing values are reproduced if they are present.",
        remedy=f"{_NO_SETTING} Fill missing values with a declared label or a public number before fit(), or "
        + _OWN_CODES,
        when={"interface": ["pipeline"], "target_has_the_only_gap": [True]},
    ),
    Cause(
        kinds=[*DOMAIN_KINDS, *_SHAPE_KINDS, LeakKind.EXCEPTION],
        line="dpmm/processing/table_binner.py:234",
        script=scripts.CONSTANT,
        code="series.nunique(dropna=False) == 1",
        what="sets a constant column apart, whatever its declared domain.",
        remedy=f"{_NO_SETTING} Instead, {_OWN_CODES}",
        when={"interface": ["pipeline"], "target_ends_a_constant_column": [True]},
    ),
    Cause(
        kinds=[*DOMAIN_KINDS, *_SHAPE_KINDS, LeakKind.MODEL_VALUES],
        line="dpmm/models/base/mechanisms/mechanism.py:113",
        code="df.astype(int).max(axis=0)",
        what="reads a domain from the data if it is given none.",
        warning="A pipeline's log warns of this. The bare model gives no warning.",
        remedy="Pass domain= with every column's categories or bounds (--domain given).",
        when={"domain": ["inferred"]},
    ),
    Cause(
        kinds=[LeakKind.MODEL_SHAPE, LeakKind.MEASUREMENT_SHAPE],
        line="dpmm/processing/utils.py:108",
        script=scripts.BINS,
        code="len(series)",
        what='takes the number of bins from the true number of rows, with n_bins="auto".',
        remedy="Give n_bins a number (--option n_bins=10).",
        when={"interface": ["pipeline"], "n_bins": ["auto"], "pair": ["boundary", "threshold"]},
    ),
    Cause(
        kinds=[LeakKind.VALUES, LeakKind.MODEL_SHAPE, LeakKind.MODEL_VALUES],
        line="dpmm/processing/binners.py:628",
        code="self.priv_tree(data=arr",
        what="chooses the bins without noise, with proc_epsilon=None.",
        remedy="Give proc_epsilon a number, so that the bins are chosen privately (--option proc_epsilon=0.1).",
        when={"bins_without_privacy": [True]},
    ),
    Cause(
        kinds=[LeakKind.TOO_LITTLE_NOISE, LeakKind.MEASUREMENTS, LeakKind.VALUES],
        line="dpmm/models/aim.py:473",
        code="np.sqrt(rounds /",
        what="sizes the first noise for `rounds` marginals, but one is measured for each column.",
        remedy="Leave rounds at its default, or make it at least the number of columns. With fewer, AIM overspends.",
        when={"has_too_few_rounds": [True]},
    ),
    Cause(
        kinds=[LeakKind.GRAPH, LeakKind.MEASUREMENT_SHAPE],
        line="dpmm/models/priv_bayes.py:138",
        script=scripts.SENSITIVITY,
        code="sensitivity = a + b",
        what="assumes a smaller sensitivity than the score of its selection has.",
        remedy=f"{_NO_SETTING} Use MST or AIM.",
        when={"algorithm": ["privbayes"], "pair": ["correlated", "climbed"]},
    ),
)


def _recipe(model: str) -> Recipe:
    synthesize = f"""def synthesize(codes, sizes):
    model = {model}(epsilon=EPSILON, delta=DELTA, domain=sizes, n_jobs=1)
    model.fit(codes)  # keep the model itself private
    return model.generate(n_records=ROWS)  # with None, as many as its noisy counts add up to"""
    return Recipe(imports=f"from dpmm.models import {model}", synthesize=synthesize)


LIBRARY = Library(
    name="dpmm",
    folder=Path(__file__).parent,
    distribution="dpmm",
    environment=Environment(megabytes=400),
    algorithms={
        name: Algorithm(
            claim="approx",
            has_shortcut=True,
            weight=1.5,
            class_name=_NAMES[name],
            recipe=_recipe(f"{_NAMES[name]}GM"),
            caveat=f"At the adjusted settings only the rows are read. Keep the fitted generator private: {leak}.",
        )
        for name, leak in _IN_THE_MODEL.items()
    },
    promise=Promise(
        quotation="end-to-end DP pipelines including data preprocessing, generative models, and mechanisms",
        where="its README",
    ),
    calibrated_for=ADD_REMOVE,
    claim_source="it takes a marginal's sensitivity to be 1. A pipeline's binning is added to the ε that it is given.",
    call="{}Pipeline(epsilon, delta, proc_epsilon=0.1).fit(df, domain), then generate(n_records)",
    departures=(
        "n_jobs is 1, where the default starts a pool of processes for every call.",
        "Each fit is given a fresh random_state.",
    ),
    default_departures=("A pipeline spends proc_epsilon on top of its ε, so a survey gives it that much less.",),
    adjusted_saves="The bare model is not saved here, and only its rows are read.",
    saves="A pipeline saves itself with store(), and those files are read.",
    invites_pickling=True,
    defaults={"n_bins": "auto"},
    adjusted={"public_schema": True},
    adjusted_call="Encode the table with public bins, and fit the bare {}GM with that domain",
    causes=_CAUSES,
)
