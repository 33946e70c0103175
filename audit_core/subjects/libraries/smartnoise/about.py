"""smartnoise-synth 1.0.8. Its GANs need PyTorch, and so have an environment of their own."""

from dataclasses import replace
from pathlib import Path

from audit_core.privacy.claims import ADD_REMOVE
from audit_core.subjects.leaks import DOMAIN_KINDS, LeakKind
from audit_core.subjects.libraries.library import Algorithm, Cause, Environment, Library, Promise, Recipe
from audit_core.subjects.libraries.smartnoise import scripts

_ROWS_FOR_BOUNDS = 400  # on fewer, its private search for a number's bounds fails
_GAN = Algorithm(
    claim="approx",
    is_slow=True,
    least_rows=_ROWS_FOR_BOUNDS,
    invites_pickling=True,
    departures=("The networks have one hidden layer of 16 units, where the default is two of 256.",),
    environment=Environment(pins_file="pins-torch.txt", megabytes=1800, is_large=True, wants_cpu_torch=True),
)
_TRUE_FREQUENCIES = (
    "pytorch/nn/ctgan/data_sampler.py:75 counts each label without noise, and training is conditioned on those counts."
)
_DPCTGAN = replace(
    _GAN,
    weight=3.5,
    caveat=f"{_TRUE_FREQUENCIES} Its line 166 draws batches by label, not at the rate that its accountant assumes.",
    departures=(*_GAN.departures, "It trains for 2 epochs on batches of 100, where the defaults are 300 and 500."),
)
_PATECTGAN = replace(
    _GAN,
    weight=1.5,
    caveat=f"{_TRUE_FREQUENCIES} pytorch/nn/patectgan.py:255 makes every teacher the very network that is the student.",
    departures=(
        *_GAN.departures,
        "A round has one step for the teachers and one for the student, on batches of 50, where the default is five "
        "of each on 500. noise_multiplier is 0.006 and not 0.001, so that fewer votes use up the budget.",
    ),
)
_AIM = Recipe(
    imports="from snsynth import Synthesizer\nfrom snsynth.transform import LabelTransformer, TableTransformer",
    synthesize="""def synthesize(codes, sizes):
    transformer = TableTransformer([LabelTransformer(nullable=False) for _ in sizes])
    transformer.fit(pd.DataFrame({name: np.arange(max(sizes.values())) % size for name, size in sizes.items()}))
    model = Synthesizer.create("aim", epsilon=EPSILON, delta=DELTA)
    model.fit(codes, transformer=transformer)  # which has seen every code, and no row
    return model.sample(ROWS)""",
)

LIBRARY = Library(
    name="smartnoise",
    folder=Path(__file__).parent,
    distribution="smartnoise-synth",
    environment=Environment(megabytes=800),
    algorithms={
        "mst": Algorithm(
            claim="approx",
            has_shortcut=True,
            least_rows_without_schema=_ROWS_FOR_BOUNDS,
            weight=4,
            caveat="mst/mst.py:113 gives its inference the exact number of rows, without noise. The fitted model holds "
            "that number, and the synthetic rows depend on it, most between tables of one row and of two.",
        ),
        "aim": Algorithm(
            claim="approx", has_shortcut=True, weight=2.5, least_rows_without_schema=_ROWS_FOR_BOUNDS, recipe=_AIM
        ),
        "mwem": Algorithm(
            claim="pure",
            weight=1.5,
            caveat="It is slow, so its tables are small. At its defaults it finds no bounds for a number in those.",
            departures=(
                "It makes 2 rounds of 2 updates on 20 queries, where the defaults are ten times as many or more.",
            ),
        ),
        "pacsynth": Algorithm(
            claim="approx",
            least_rows=1000,
            caveat="It adds noise of scale 200 / ε to the number of rows, and fails if that comes out negative. "
            "So its tables here have at least 1,000 rows. "
            "aggregate_seeded/aggregate_seeded.py:216 hands the table to Rust, where a trace cannot follow its noise.",
        ),
        "dpctgan": _DPCTGAN,
        "patectgan": _PATECTGAN,
    },
    promise=Promise(
        quotation="Differentially private synthesizers for tabular data.",
        where="its README (its reference takes an ε and, except for MWEM, a δ)",
    ),
    calibrated_for=ADD_REMOVE,
    claim_source="mst.py, aim.py and mwem.py take a count's sensitivity to be 1.",
    call="Synthesizer.create(name, epsilon).fit_sample(df)",
    default_departures=(
        "Half of ε is given as preprocessor_eps, and nullable is set if values may be missing, as in "
        "its guide's later examples. The first call refuses a column of numbers.",
    ),
    saves="Its GANs have save(), which pickles them. The others have no way to save a model.",
    defaults={"public_schema": False, "fit_sample": True},
    adjusted={"public_schema": True},
    adjusted_call=(
        "Encode the table with public bins, fit with a transformer of all codes, and sample a public number of rows"
    ),
    causes=(
        Cause(
            kinds=[LeakKind.ROW_COUNT],
            line="snsynth/base.py:108",
            script=scripts.ROW_COUNT,
            code="self.sample(len(data))",
            what="returns exactly as many rows as the table has.",
            warning="Its reference documents this.",
            when={"public_schema": [False], "fit_sample": [True]},
        ),
        Cause(
            kinds=DOMAIN_KINDS,
            line="snsynth/transform/label.py:23",
            script=scripts.LABELS,
            code="if val not in self.labels",
            what="takes a column's labels from the data, and spends no budget.",
            warning="Its README warns that discretising can reveal information, but does not name labels.",
            when={"public_schema": [False]},
        ),
        Cause(
            kinds=DOMAIN_KINDS,
            line="snsynth/mwem.py:559",
            script=scripts.HISTOGRAM,
            code="min(column)",
            what="sizes its histogram from the least and the greatest code in the data, whatever the transformer.",
            when={"algorithm": ["mwem"]},
        ),
    ),
)
