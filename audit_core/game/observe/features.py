"""Every kind of feature: its key, its aspect, its form, its words, and the Python that gives it in a script.

A feature's name is its kind's key and then, for most kinds, what it is of. Names head the columns of a runs file, so
keys never change.
"""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from audit_core.game.observe.aspects import Aspect
from audit_core.game.observe.runs import BLACK_BOX, WHITE_BOX
from audit_core.subjects.releases import LEVELS_OF, LIKELIHOOD_RATIO, REVEALED, SELECTED, SPENT


class Form(Enum):
    """What sort of number a feature is."""

    COUNT = auto()  # of rows, values or the like, and so nobody's own value
    AMOUNT = auto()  # any other number; it may be somebody's value
    STATEMENT = auto()  # 1 where it is true
    FINGERPRINT = auto()  # it has no order, and can only be the same or differ


COUNT, AMOUNT, STATEMENT, FINGERPRINT = Form


@dataclass(frozen=True)
class Kind:
    """`words` is a phrase, with {} for what the feature is of. `python` has the fields of `expressions.Terms`."""

    key: str
    aspect: Aspect
    form: Form
    words: str
    python: str = ""  # empty where it is too involved for a script
    words_without_cell: str = ""  # for a kind whose features each count one label, level or cell


_KINDS: dict[str, Kind] = {}


def _kind(key: str, aspect: Aspect, form: Form, words: str, python: str = "", without_cell: str = "") -> Kind:
    _KINDS[key] = Kind(key, aspect, form, words, python, without_cell)
    return _KINDS[key]


def _of_rows(key: str, aspect: Aspect, form: Form, words: str, python: str = "", without_cell: str = "") -> Kind:
    return _kind(BLACK_BOX + key, aspect, form, words, python, without_cell)


def _beside_rows(key: str, aspect: Aspect, form: Form, words: str, python: str = "", without_cell: str = "") -> Kind:
    return _kind(WHITE_BOX + key, aspect, form, words, python, without_cell)


# Within an aspect the plainest stands first: a finding is told by the first feature that shows it.
# fmt: off
RAISED = _kind("raised:", Aspect.EXCEPTION, STATEMENT, "the run raises {}", "nan")
_of_rows("error_quotes_target", Aspect.EXCEPTION, COUNT, "the number of the target's values in an exception's text")
_of_rows("error_text", Aspect.EXCEPTION, FINGERPRINT, "an exception's text")
_of_rows("error_length", Aspect.EXCEPTION, COUNT, "the length of an exception's text")
_ERROR_WORDS = _of_rows("error_words_", Aspect.EXCEPTION, COUNT, "a count of words in an exception's text")
_of_rows("error_number_", Aspect.EXCEPTION, AMOUNT, "a number in an exception's text")

ROW_COUNT = _of_rows("rows", Aspect.ROW_COUNT, COUNT, "the number of synthetic rows", "len(rows)")
BLANK = _of_rows("blank", Aspect.ROW_COUNT, STATEMENT, "the release holds no value")
CHECKSUM = _of_rows("checksum", Aspect.REPEATED_OUTPUT, FINGERPRINT, "the whole synthetic table", "rows.to_csv()")
_of_rows("missing_in_", Aspect.MISSING_VALUES, COUNT, "the number of missing values in {}", "{column}.isna().sum()")

ABSENT = _of_rows("absent_", Aspect.TYPES, STATEMENT, "the column {} is absent")
_of_rows("type_of_", Aspect.TYPES, STATEMENT, "the type of {}")
_of_rows("layout", Aspect.TYPES, FINGERPRINT, "the list of column names")
_REMARKS = _of_rows("remarks_", Aspect.TYPES, COUNT, "a count of words in the table's categories and attributes")
UNREAD = _of_rows("unread_", Aspect.TYPES, STATEMENT, "the release holds {}")
_of_rows("constant_in_", Aspect.CONSTANT_COLUMN, STATEMENT, "{} is constant",
         "{column}.nunique() == 1 and {column}.notna().all()")

_of_rows("equal_to_target_in_", Aspect.VALUES, COUNT, "the number of rows with exactly the target's {}",
         "({column} == {target}).sum()")
LIKE_TARGET = _of_rows("like_target_in_", Aspect.VALUES, COUNT, "the number of rows like the target in {}",
                       "({like_target}).sum()")
_of_rows("", Aspect.VALUES, COUNT, "the number of rows with the codes {}",
         "(rows[list(schema)].round() == {codes}).all(axis=1).sum()", "the number of rows with certain codes")
_of_rows("largest_in_", Aspect.VALUES, AMOUNT, "the largest value of {}", "{numbers}.max()")
_of_rows("smallest_in_", Aspect.VALUES, AMOUNT, "the smallest value of {}", "{numbers}.min()")
_of_rows("distinct_in_", Aspect.VALUES, COUNT, "the number of distinct values of {}", "{column}.nunique()")
_of_rows("like_target_overall", Aspect.VALUES, COUNT, "the number of values like the target's", "{likeness}.sum()")
_of_rows("rows_outside_domain", Aspect.VALUES, COUNT, "the number of rows with an undeclared value")
_of_rows("distance_to_", Aspect.VALUES, AMOUNT, "the logarithm of the distance from the {} to the nearest row")
_of_rows("rank_distance_to_", Aspect.VALUES, AMOUNT,
         "the logarithm of the distance in ranks from the {} to the nearest row")
_of_rows("gap_to_target_in_", Aspect.VALUES, AMOUNT, "the logarithm of the gap between the target's {} and the nearest")
_of_rows("target_quoted_in_", Aspect.VALUES, COUNT, "the number of the target's values in {}")
_of_rows("sum_of_", Aspect.VALUES, AMOUNT, "the sum of {}", "{numbers}.sum()")
_of_rows("spread_of_", Aspect.VALUES, AMOUNT, "the standard deviation of {}")
_of_rows("rarest_in_", Aspect.VALUES, COUNT, "the count of the rarest value of {}")
_of_rows("finest_bit_in_", Aspect.VALUES, AMOUNT, "the finest binary digit of {}")
LEVEL = _of_rows("level_", Aspect.VALUES, COUNT, "the number of rows at level {}",
                 without_cell="the number of rows at one level of {}")
SPELLING = _of_rows("spelling_", Aspect.VALUES, COUNT, "a count of undeclared spellings, {}")

_of_rows("index_", Aspect.ROW_ORDER, AMOUNT, "the index's {}")
_of_rows("order_values like the target's in the first row", Aspect.ROW_ORDER, COUNT,
         "the number of values like the target's in the first row", "{likeness}.iloc[0]")
_of_rows("order_values like the target's in the last row", Aspect.ROW_ORDER, COUNT,
         "the number of values like the target's in the last row", "{likeness}.iloc[-1]")
_of_rows("order_", Aspect.ROW_ORDER, COUNT, "the number of {}")

SELECTION = _beside_rows(SELECTED, Aspect.GRAPH, COUNT, "the number of times that the marginal {} is selected",
                         "(numbers['selected'].count({of}) or nan)")
_beside_rows("model_size_" + LEVELS_OF, Aspect.MODEL_SHAPE, COUNT, "the number of bins or levels of {}",
             f"numbers.get({LEVELS_OF!r} + {{of}}, [nan])[0]")
_beside_rows("model_size_", Aspect.MODEL_SHAPE, COUNT, "the number of {}")
_beside_rows("model_value_", Aspect.MODEL_VALUES, AMOUNT, "the model's {}")

_beside_rows("count", Aspect.MEASUREMENT_SHAPE, COUNT, "the number of released numbers", "len(released)")
_beside_rows("checksum", Aspect.REPEATED_NUMBERS, FINGERPRINT, "the list of released numbers", "repr(released)")
RELEASED_NUMBER = _beside_rows("", Aspect.MEASUREMENTS, AMOUNT, "the released number {}", "released.get({first}, nan)",
                               "a released number {}")
_beside_rows("sum", Aspect.MEASUREMENTS, AMOUNT, "the sum of the released numbers")
RATIO = _beside_rows(LIKELIHOOD_RATIO, Aspect.MEASUREMENTS, AMOUNT,
                     "the log-likelihood ratio of the measurements and selections")
_REVEALED = _beside_rows(REVEALED, Aspect.MEASUREMENTS, AMOUNT, "the log-likelihood ratio of the step {}")
_SPENT = _beside_rows(SPENT, Aspect.MEASUREMENTS, AMOUNT, "the ρ spent on the step {}")

SAVED_VALUE = _beside_rows("file_holds_target_in_", Aspect.FILES, COUNT,
                           "the number of times that the saved files hold the target's {}",
                           "sum(map(files.count, {encodings}))")
SAVED_ROW_COUNT = _beside_rows("file_holds_the number of rows of ", Aspect.FILES, COUNT,
                               "the number of times that the saved files hold the number of rows of {}")
_beside_rows("file_holds_", Aspect.FILES, COUNT, "the number of times that the saved files hold {}")
_beside_rows("file_checksum", Aspect.FILES, FINGERPRINT, "the content of the saved files", "files")
_beside_rows("file_names", Aspect.FILES, FINGERPRINT, "the list of saved files")
_beside_rows("file_size", Aspect.FILES, COUNT, "the size of the saved files", "len(files)")
_beside_rows("file_size_unpacked", Aspect.FILES, COUNT, "the size of the saved files when unpacked")
_beside_rows("file_count", Aspect.FILES, COUNT, "the number of saved files")
_FILE_COUNT = _beside_rows("file_count_of_", Aspect.FILES, COUNT, "the saved files' count of {}")
RANDOM_STATE = _beside_rows("file_random_state", Aspect.FILES, STATEMENT, "the saved files hold a random state")
_FILE_MEASURE = _beside_rows("file_", Aspect.FILES, AMOUNT, "the saved files' {}")
_FILE_NUMBER = _beside_rows("file_number_", Aspect.FILES, AMOUNT, "the saved files' number {}",
                            without_cell="a number in the saved files")

# An attack makes these from the others. A finest bit is of a released number, whose whole name follows the key.
FINEST_BIT = _kind("finest_bit_of:", Aspect.FLOAT_BITS, AMOUNT, "the finest binary digit of {}",
                   "-np.log2(float(np.nan_to_num({inner})).as_integer_ratio()[1])")
LEARNED = _kind("learned:", Aspect.SCORE, AMOUNT, "a learned score of all these numbers")
_RECORDED = _kind("", Aspect.SCORE, AMOUNT, "{}")
# fmt: on

# These count words in buckets that each Pair draws anew, so they cannot be compared between two pairs.
KEYED_BY_PAIR = (_ERROR_WORDS, _REMARKS, SPELLING)

_PLAINNESS = {key: position for position, key in enumerate(_KINDS)}


@dataclass(frozen=True)
class Feature:
    """A column of Runs, as its name describes it."""

    kind: Kind
    of: str  # a column, a marginal, a cell or the like; empty for a kind that has one feature only

    @property
    def name(self) -> str:
        """As Runs know it."""
        return self.kind.key + self.of

    @property
    def is_of_our_own(self) -> bool:
        """Whether `of` is a key that the observer made, in which _ stands for a space, and not a user's name."""
        if self.kind is LIKE_TARGET:
            return re.fullmatch(r"\d+_columns", self.of) is not None
        return self.kind in (_FILE_MEASURE, _FILE_NUMBER, _FILE_COUNT, _REVEALED, _SPENT)

    @property
    def without_cell(self) -> str:
        """The column of a level, or the name of the array that a released number stands in."""
        return self.of.partition(" of ")[2] if self.kind is LEVEL else self.of.rstrip("0123456789_")

    @property
    def plainness(self) -> int:
        """The lower, the easier a finding that is told by it is to understand."""
        return _PLAINNESS[self.kind.key]


@lru_cache(maxsize=16_384)
def feature_named(name: str) -> Feature:
    """Its kind is the one with the longest key that the name starts with."""
    key = max((key for key in _KINDS if name.startswith(key)), key=len)
    return Feature(_KINDS[key], name.removeprefix(key))


def kind_of(name: str) -> Kind:
    """That of the feature with this name."""
    return feature_named(name).kind
