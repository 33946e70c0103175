"""DataSynthesizer 0.1.13."""

from pathlib import Path

from audit_core.privacy.claims import ADD_REMOVE, REPLACE
from audit_core.subjects.leaks import DOMAIN_KINDS, LeakKind
from audit_core.subjects.libraries.datasynthesizer import scripts
from audit_core.subjects.libraries.library import Algorithm, Cause, Environment, Library, Promise, Recipe

_INDEPENDENT = Recipe(
    imports="from DataSynthesizer.DataDescriber import DataDescriber\n"
    "from DataSynthesizer.DataGenerator import DataGenerator\nfrom tempfile import TemporaryDirectory",
    synthesize="""def synthesize(codes, sizes):
    describer, generator, seeds = DataDescriber(), DataGenerator(), np.random.default_rng().integers(2**32, size=2)
    with TemporaryDirectory() as private:  # the description holds the exact number of rows
        codes.to_csv(f"{private}/codes.csv", index=False)
        pd.Series({name: list(range(size)) for name, size in sizes.items()}).to_json(f"{private}/levels.json")
        describer.describe_dataset_in_independent_attribute_mode(
            f"{private}/codes.csv",
            epsilon=EPSILON,
            attribute_to_is_categorical=dict.fromkeys(sizes, True),
            attribute_to_is_candidate_key=dict.fromkeys(sizes, False),
            categorical_attribute_domain_file=f"{private}/levels.json",
            seed=int(seeds[0]),
        )
        describer.save_dataset_description_to_file(f"{private}/description.json")
        generator.generate_dataset_in_independent_mode(ROWS, f"{private}/description.json", seed=int(seeds[1]))
    return generator.synthetic_dataset""",
)

LIBRARY = Library(
    name="datasynthesizer",
    folder=Path(__file__).parent,
    distribution="datasynthesizer",
    environment=Environment(megabytes=350),
    algorithms={
        "independent": Algorithm(claim="pure", weight=1.5, recipe=_INDEPENDENT),
        "privbayes": Algorithm(
            claim="pure",
            weight=1.5,
            departures=(
                "Its scores are computed in one process, where it would start a pool of them.",
                "NumPy is told to print numbers as version 1 did. Otherwise its notebook's k=2 fails.",
            ),
        ),
    },
    promise=Promise(
        quotation="removing a row in the input dataset will not change the probability of getting the same output more "
        "than a multiplicative difference of exp(epsilon)",
        where="its notebook on the correlated attribute mode, after the words “It roughly means that”",
        relation=ADD_REMOVE,
    ),
    calibrated_for=REPLACE,
    claim_source="inject_laplace_noise takes a histogram's sensitivity to be 2/n, with n public.",
    call="DataDescriber().describe_dataset_in_…_mode(file, epsilon), save the description, and generate from it",
    default_departures=("No column is named as categorical or as a key. Its notebooks name one of each.",),
    defaults_take_schema=False,
    saves="Its model is a description in JSON, which is read unless release_description is false.",
    defaults={"fresh_seed": False, "public_schema": False, "release_description": True},
    adjusted={"fresh_seed": True, "public_schema": True, "release_description": False},
    adjusted_call="Public codes and categorical_attribute_domain_file, a fresh seed, and a private description",
    causes=(
        Cause(
            kinds=[LeakKind.REPEATED_OUTPUT],
            line="DataSynthesizer/DataDescriber.py:84",
            script=scripts.SEED,
            code="set_random_seed(seed)",
            what="seeds the noise with the argument seed, which is 0 by default.",
            when={"fresh_seed": [False]},
        ),
        Cause(
            kinds=[*DOMAIN_KINDS, LeakKind.SAVED_VALUES],
            line="DataSynthesizer/datatypes/AbstractAttribute.py:46",
            script=scripts.BOUNDS,
            code="self.data_dropna.min()",
            what="takes bounds, and then labels, from the data. The description holds them without noise.",
            warning="Its README documents that it works within the values that are present in the table.",
            when={"public_schema": [False]},
        ),
        Cause(
            kinds=[LeakKind.FILE_CONTENTS],
            line="DataSynthesizer/DataDescriber.py:250",
            script=scripts.ROW_COUNT,
            code="num_tuples",
            what="writes the exact number of rows into the description.",
            when={"release_description": [True]},
        ),
        Cause(
            kinds=DOMAIN_KINDS,
            line="DataSynthesizer/lib/PrivBayes.py:211",
            script=scripts.LARGEST_CODE,
            code="encoded_dataset[attr].max()",
            what="sizes each noisy table by the largest code in the data, whatever the domain.",
            when={"algorithm": ["privbayes"]},
        ),
    ),
)
