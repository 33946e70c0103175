"""What each feature means. Its name is a prefix, a key from the tables below and, for most keys, what it is of."""

from dataclasses import dataclass
from functools import lru_cache

from audit_core.observe.runs import BLACK_BOX, WHITE_BOX
from audit_core.subjects.releases import LIKELIHOOD_RATIO, REVEALED, SELECTED, SPENT

# A statement is 1 where it is true. A fingerprint has no order: it can only be the same or differ.
AMOUNT, STATEMENT, FINGERPRINT = "amount", "statement", "fingerprint"
UNREAD, BLANK, ROW_COUNT = (BLACK_BOX + key for key in ("unread_", "blank", "rows"))
RATIO = WHITE_BOX + LIKELIHOOD_RATIO
FINEST_BIT = "finest_bit_of:"  # before the name of a released number; made from it when an attack asks


@dataclass(frozen=True)
class Meaning:
    aspect: str
    words: str
    form: str = AMOUNT


# Within an aspect, the plainest first: a finding is told by the first feature that shows it.
_OF_ROWS = {
    "error_quotes_target": Meaning("exception", "the number of the target's values in an exception's text"),
    "error_text": Meaning("exception", "an exception's text", FINGERPRINT),
    "error_": Meaning("exception", "a count of words or a number in an exception's text"),
    "rows": Meaning("row count", "the number of synthetic rows"),
    "blank": Meaning("row count", "the release holds no value", STATEMENT),
    "checksum": Meaning("repeated output", "the whole synthetic table", FINGERPRINT),
    "missing_in_": Meaning("missing values", "the number of missing values in {}"),
    "absent_": Meaning("types", "the column {} is absent", STATEMENT),
    "type_of_": Meaning("types", "the type of {}", STATEMENT),
    "layout": Meaning("types", "the list of column names", FINGERPRINT),
    "remarks_": Meaning("types", "a count of words in the table's categories and attributes"),
    "unread_": Meaning("types", "the release holds {}", STATEMENT),
    "constant_in_": Meaning("constant column", "{} is constant", STATEMENT),
    "equal_to_target_in_": Meaning("values", "the number of rows with exactly the target's {}"),
    "like_target_in_": Meaning("values", "the number of rows like the target in {}"),
    "": Meaning("values", "the number of rows with the codes {}"),
    "largest_in_": Meaning("values", "the largest value of {}"),
    "smallest_in_": Meaning("values", "the smallest value of {}"),
    "distinct_in_": Meaning("values", "the number of distinct values of {}"),
    "like_target_overall": Meaning("values", "the number of values like the target's"),
    "rows_outside_domain": Meaning("values", "the number of rows with an undeclared value"),
    "distance_to_": Meaning("values", "the logarithm of the distance from the {} to the nearest row"),
    "rank_distance_to_": Meaning("values", "the logarithm of the distance in ranks from the {} to the nearest row"),
    "gap_to_target_in_": Meaning("values", "the logarithm of the gap between the target's {} and the nearest"),
    "target_quoted_in_": Meaning("values", "the number of the target's values in {}"),
    "sum_of_": Meaning("values", "the sum of {}"),
    "spread_of_": Meaning("values", "the standard deviation of {}"),
    "rarest_in_": Meaning("values", "the count of the rarest value of {}"),
    "finest_bit_in_": Meaning("values", "the finest binary digit of {}"),
    "level_": Meaning("values", "the number of rows at level {}"),
    "spelling_": Meaning("values", "a count of undeclared spellings, {}"),
    "index_": Meaning("row order", "the index's {}"),
    "order_": Meaning("row order", "the number of {}"),
}
_OF_MODEL = {
    SELECTED: Meaning("graph", "the number of times that the marginal {} is selected"),
    "model_size_": Meaning("model shape", "the number of {}"),
    "model_value_": Meaning("model values", "the model's {}"),
    "count": Meaning("measurement shape", "the number of released numbers"),
    "checksum": Meaning("repeated numbers", "the list of released numbers", FINGERPRINT),
    "": Meaning("measurements", "the released number {}"),
    "sum": Meaning("measurements", "the sum of the released numbers"),
    LIKELIHOOD_RATIO: Meaning("measurements", "the log-likelihood ratio of the measurements and selections"),
    REVEALED: Meaning("measurements", "the log-likelihood ratio of the step {}"),
    SPENT: Meaning("measurements", "the ρ spent on the step {}"),
    "file_holds_target_in_": Meaning("files", "the number of times that the saved files hold the target's {}"),
    "file_holds_": Meaning("files", "the number of times that the saved files hold {}"),
    "file_checksum": Meaning("files", "the content of the saved files", FINGERPRINT),
    "file_names": Meaning("files", "the list of saved files", FINGERPRINT),
    "file_": Meaning("files", "the saved files' {}"),
}
_KEYS = {BLACK_BOX + key: meaning for key, meaning in _OF_ROWS.items()}
_KEYS |= {WHITE_BOX + key: meaning for key, meaning in _OF_MODEL.items()}
_PLAINNESS = {key: position for position, key in enumerate(_KEYS)}


def key_of(name: str) -> str:
    """The longest that `name` starts with; empty for a name that is not ours."""
    return max((key for key in _KEYS if name.startswith(key)), key=len, default="")


@lru_cache(maxsize=16_384)
def meaning_of(name: str) -> Meaning:
    if name.startswith(FINEST_BIT):
        return Meaning("float bits", meaning_of(name.removeprefix(FINEST_BIT)).words)
    if not (key := key_of(name)):
        return Meaning("score", name)
    meaning = _KEYS[key]
    of = name.removeprefix(key)
    is_ours = key.endswith(("_file_", REVEALED, SPENT)) or of.endswith("_columns")  # else it holds a user's name
    return Meaning(meaning.aspect, meaning.words.format(of.replace("_", " ") if is_ours else of), meaning.form)


def plainness(name: str) -> int:
    return _PLAINNESS.get(key_of(name), len(_KEYS))
