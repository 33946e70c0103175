"""dpmm 0.1.9 beside the other libraries. The engines `dpmm` and `dpmm-stock` see more of it, where it is installed."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from audit_core.privacy.claims import ADD_REMOVE
from audit_core.subjects.libraries.dpmm import Dpmm
from audit_core.subjects.libraries.library import Algorithm, Cause, Library

_IN_THE_MODEL = {
    "mst": "its raw measurements leak through floating point",
    "aim": "its raw measurements leak through floating point",
    "privbayes": "the graph that it selects can follow one record",
}


def subject_for(given: Mapping[str, Any]) -> Dpmm:
    """With the settings that the adapter gives the untouched library."""
    shared = {"generator": given["algorithm"], "graph": "adaptive", "delta": given["delta"]}
    if given["public_schema"]:
        return Dpmm(**shared, epsilon=given["epsilon"], options=(("compress", True),))
    return Dpmm(
        **shared,
        interface="pipeline",
        epsilon=given["epsilon"] / 1.1,
        options=(("proc_epsilon", given["epsilon"] / 11),),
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
    claim_source="it takes a marginal's sensitivity to be 1. The budget here includes a pipeline's binning.",
    saves="A pipeline saves itself with store(), and those files are read.",
    defaults={"public_schema": False},
    safe={"public_schema": True},
    causes=(
        Cause(
            kinds=["files"],
            source="store() writes processing.joblib, whose binners keep the raw values.",
            remedy="No setting removes this. Keep the stored pipeline private.",
        ),
        Cause(
            kinds=["constant column"],
            source="table_binner.py sets a constant column apart, whatever its declared domain.",
            remedy="Encode the table from a public schema first (--option public_schema=true).",
            when={"public_schema": [False]},
        ),
        Cause(
            kinds=["missing values"],
            source="table_binner.py adds a column of flags for missing values only if the data has one.",
            remedy="Encode the table from a public schema first (--option public_schema=true).",
            when={"public_schema": [False]},
        ),
    ),
)
