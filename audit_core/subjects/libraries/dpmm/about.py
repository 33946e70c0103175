"""dpmm 0.1.9: its algorithms, and the cause of each of its leaks."""

from pathlib import Path

from audit_core.privacy.claims import ADD_REMOVE
from audit_core.subjects.leaks import DOMAIN_KINDS, LeakKind
from audit_core.subjects.libraries.library import Algorithm, Cause, Library

_IN_THE_MODEL = {
    "mst": "its raw measurements leak through floating point",
    "aim": "its raw measurements leak through floating point",
    "privbayes": "the graph that it selects can follow one record",
}
_NO_SETTING = "No setting of dpmm removes this."
_OWN_CODES = "encode the table yourself with public bins, and fit the model with domain= (--interface model)."
# A column that comes or goes changes the model's shape, and with it what can be selected and measured.
_SHAPE_KINDS = (LeakKind.MODEL_SHAPE, LeakKind.MEASUREMENT_SHAPE, LeakKind.GRAPH)

# `when` names the circumstances that `Dpmm.cause_of` works out. The first cause that fits is taken.
_CAUSES = (
    Cause(
        kinds=[LeakKind.SAVED_VALUES],
        source="store() writes processing.joblib, whose binners keep the raw values.",
        remedy="Release the synthetic rows, and keep the stored pipeline private (--option store=false).",
        when={"interface": ["pipeline"]},
    ),
    Cause(
        kinds=[LeakKind.FLOAT_BITS],
        source="mechanism.py draws its noise at 0.0, and then adds it to the counts in floating point.",
        remedy=f"{_NO_SETTING} Do not release the generator's `measures`; neither generate() nor store() does "
        "(--probe none).",
    ),
    Cause(
        kinds=[*DOMAIN_KINDS, *_SHAPE_KINDS],
        source="table_binner.py adds a column of flags for missing values only if the data has one.",
        remedy=f"{_NO_SETTING} Fill missing values with a declared label or a public number before fit(), or "
        + _OWN_CODES,
        when={"interface": ["pipeline"], "target_has_the_only_gap": [True]},
    ),
    Cause(
        kinds=[*DOMAIN_KINDS, *_SHAPE_KINDS, LeakKind.EXCEPTION],
        source="table_binner.py sets a constant column apart, whatever its declared domain.",
        remedy=f"{_NO_SETTING} Instead, {_OWN_CODES}",
        when={"interface": ["pipeline"], "target_ends_a_constant_column": [True]},
    ),
    Cause(
        kinds=[*DOMAIN_KINDS, *_SHAPE_KINDS, LeakKind.MODEL_VALUES],
        source="Given no domain, it reads one from the data.",
        warning="Its log warns of this.",
        remedy="Pass domain= with every column's categories or bounds (--domain given).",
        when={"domain": ["inferred"]},
    ),
    Cause(
        kinds=[LeakKind.MODEL_SHAPE, LeakKind.MEASUREMENT_SHAPE],
        source='With n_bins="auto", binners.py takes the number of bins from the true number of rows.',
        remedy="Give n_bins a number (--option n_bins=10).",
        when={"interface": ["pipeline"], "n_bins": ["auto"], "pair": ["boundary"]},
    ),
    Cause(
        kinds=[LeakKind.VALUES, LeakKind.MODEL_SHAPE, LeakKind.MODEL_VALUES],
        source="With proc_epsilon=None, binners.py chooses the bins without noise.",
        remedy="Give proc_epsilon a number, so that the bins are chosen privately (--option proc_epsilon=0.1).",
        when={"bins_without_privacy": [True]},
    ),
    Cause(
        kinds=[LeakKind.TOO_LITTLE_NOISE, LeakKind.MEASUREMENTS, LeakKind.VALUES],
        source="aim.py sizes its first noise for `rounds` marginals, but measures one for each column.",
        remedy="Leave rounds at its default, or make it at least the number of columns. With fewer, AIM overspends.",
        when={"has_too_few_rounds": [True]},
    ),
    Cause(
        kinds=[LeakKind.GRAPH, LeakKind.MEASUREMENT_SHAPE],
        source="In priv_bayes.py, the score is more sensitive than the selection assumes.",
        remedy=f"{_NO_SETTING} Use MST or AIM.",
        when={"algorithm": ["privbayes"], "pair": ["correlated"]},
    ),
)

LIBRARY = Library(
    name="dpmm",
    folder=Path(__file__).parent,
    distribution="dpmm",
    megabytes=400,
    algorithms={
        name: Algorithm(
            claim="approx",
            has_shortcut=True,
            caveat=f"At the safe settings only the rows are read. Keep the fitted generator private: {leak}.",
        )
        for name, leak in _IN_THE_MODEL.items()
    },
    relation=ADD_REMOVE,
    claim_source="it takes a marginal's sensitivity to be 1. A pipeline's binning is added to the ε that it is given.",
    saves="A pipeline saves itself with store(), and those files are read.",
    defaults={"n_bins": "auto"},
    safe={"public_schema": True},
    causes=_CAUSES,
)
