"""smartnoise-synth 1.0.8, without its GANs, which need PyTorch."""

from pathlib import Path

from audit_core.privacy.claims import ADD_REMOVE
from audit_core.subjects.leaks import DOMAIN_KINDS
from audit_core.subjects.libraries.library import Algorithm, Cause, Library

LIBRARY = Library(
    name="smartnoise",
    folder=Path(__file__).parent,
    distribution="smartnoise-synth",
    megabytes=800,
    algorithms={
        "mst": Algorithm(claim="zcdp", has_shortcut=True, seconds=0.07),
        "aim": Algorithm(claim="zcdp", has_shortcut=True, seconds=0.07),
        "mwem": Algorithm(
            claim="pure",
            seconds=0.5,
            caveat="It is slow, so a short survey misses a leak that it has at its defaults: its categories come from "
            "the data, as MST's do. A hunt with --pair unseen shows that within a few hundred runs.",
        ),
        "pacsynth": Algorithm(
            claim="approx",
            least_rows=1000,
            caveat="It adds noise of scale 200 / ε to the number of rows, and fails if that comes out negative. "
            "So its tables here have at least 1,000 rows.",
        ),
    },
    relation=ADD_REMOVE,
    claim_source="mst.py, aim.py and mwem.py take a count's sensitivity to be 1.",
    saves="It has no way to save a model, so only the rows are read. Always give sample() a public number of rows.",
    defaults={"public_schema": False},
    safe={"public_schema": True},
    causes=(
        Cause(
            kinds=DOMAIN_KINDS,
            source="LabelTransformer, in transform/label.py, takes its categories from the data and spends no budget.",
            warning="Its README warns that discretising can reveal information, but does not name categories.",
            remedy="Encode the table from a public schema first (--option public_schema=true).",
            when={"public_schema": [False]},
        ),
    ),
)
