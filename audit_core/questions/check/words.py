"""The sentences about a check of one synthetic table. None holds a value of any table."""

from audit_core.game.analysis import FALSE_ALARMS
from audit_core.game.bounds.one_run import Guesses
from audit_core.present.words import percent
from audit_core.privacy.verdict import Verdict
from audit_core.questions.check.check import CONFIDENCE, Check, Obstacle, RowAttack
from audit_core.questions.check.randomness import LEVEL, Imbalance, Sign

ATTACK_NAMES = {
    RowAttack.COPIES: "exact and near copies",
    RowAttack.RARE: "rare values and combinations",
    RowAttack.DENSITY: "density",
}
WHAT_IT_IS = (
    "This check proves gross leaks and clears nothing: a generator can spend many times its budget and still pass. "
    "To test the generator's code, trace it (tight-audit trace)."
)
NOT_TESTED = [
    "Small leaks, and leaks about a few people. One release cannot prove those.",
    "The generator's code, its saved model, and any other release from the same rows.",
]
_EACH_ROW_A_PERSON = "Whether a person has several rows. Each row counts as one person (--person)."
_SPLIT_ADVICE = "Make a random split (tight-audit split), and fit the generator on its training table."
_SIGNS = {
    Sign.RANGE: "The low or the high values of {column} lie too much on one side.",
    Sign.VALUE: "A value of {column} lies too much on one side.",
    Sign.MISSING: "The missing values of {column} lie too much on one side.",
    Sign.DIGITS: "The numbers of {column} are rounded differently on the two sides.",
    Sign.SHARED: "Rows that share a value of {column} are kept together, or parted, too often.",
    Sign.REGION: "A cluster of similar rows lies too much on one side.",
    Sign.NEIGHBOURS: "Rows that are alike are kept together, or parted, too often.",
    Sign.DUPLICATES: "Equal rows are kept together, or parted, too often, as when the two files overlap.",
    Sign.PARTED_PERSON: (
        "Some people have rows on both sides. Split by person, so that each is wholly on one (--person)."
    ),
}


def not_tested(check: Check) -> list[str]:
    """Where a leak could still hide."""
    return [*NOT_TESTED, *[_EACH_ROW_A_PERSON] * (check.sizes == check.rows)]


def imbalance_words(found: Imbalance) -> str:
    """One sign that the split was not random."""
    return _SIGNS[found.sign].format(column=repr(found.column))


def evidence_words(check: Check, attack: RowAttack, test: Guesses) -> str:
    """What one attack got right."""
    by_chance = test.count * check.sizes.members / len(check.places)
    return (
        f"Of the {test.count:,} real rows that score highest by {ATTACK_NAMES[attack]}, {test.hits:,} were in the "
        f"training table. Blind guesses would find about {by_chance:,.0f}."
    )


def power(check: Check) -> str | None:
    """What would have been caught."""
    if check.catchable_copies is None:
        return None
    share = percent(check.catchable_copies / check.sizes.members)
    return (
        f"It would probably have caught recognisable copies of {check.catchable_copies:,} training rows ({share}). "
        "Fewer copies can pass, although no multiple of the budget allows them."
    )


def _no_power(check: Check) -> str:
    claim = check.question.claim
    assert claim
    if claim.kind != "gdp" and claim.delta >= FALSE_ALARMS / 2:
        why = (
            f"δ = {claim.delta:.4g} lets a generator publish its whole training table with that chance, which is too "
            f"much beside the {percent(FALSE_ALARMS)} of false alarms that a verdict may have."
        )
    else:
        why = "There are too few different rows, in the training table or in the holdout, for this ε and δ."
    return f"Not even a copy of the whole training table would have been a sure violation of {claim.label}. {why}"


def reason(check: Check) -> str:
    """Why the verdict is what it is."""
    claim = check.question.claim
    if check.obstacle is Obstacle.NO_HOLDOUT:
        return (
            "No verdict is possible without a holdout. A correct generator also gives rows that equal or resemble real "
            f"ones, and only rows that it never saw can show how often. {_SPLIT_ADVICE}"
        )
    if check.obstacle is Obstacle.NOT_RANDOM:
        return (
            "The holdout does not look split off at random: a random split differs this much from its training table "
            f"at most {percent(LEVEL)} of the time. A correct generator can then look leaky, so there is no verdict "
            f"and no bound. {_SPLIT_ADVICE}"
        )
    if check.obstacle is Obstacle.NO_POWER:
        return _no_power(check)
    if check.obstacle is Obstacle.UNLIKE:
        return (
            "No violation was found, but these columns hold numbers or dates on one side and only text on the other, "
            f"so they could not be compared: {', '.join(check.unlike_columns)}. Write them alike, or leave them out."
        )
    if not claim:
        return "No ε was claimed, so there is a bound and no verdict."
    if check.verdict == Verdict.VIOLATION:
        return (
            f"The synthetic table tells who was trained on better than {claim.label} allows. After a random split, a "
            f"correct generator is accused at most {percent(FALSE_ALARMS)} of the time."
        )
    return f"{power(check)} The attacks did not refute {claim.label}."


def summary(check: Check) -> str:
    """The bound, or else the number of copies. Where copies prove a violation, both."""
    exact, near = (int((rows & check.is_member).sum()) for rows in (check.copies.is_exact, check.copies.is_near))
    copies = f"Of {check.sizes.members:,} training rows, {exact:,} have an exact copy and {near:,} a near one."
    if check.epsilon_emp is None:
        return copies
    sure = f"at δ = {check.question.delta:.4g} ({percent(CONFIDENCE)} confidence)"
    if check.epsilon_emp == 0:
        return f"This release shows no ε above 0 {sure}."
    bound = f"This release shows that ε is at least {check.epsilon_emp:.2f} {sure}."
    return f"{copies} {bound}" if RowAttack.COPIES in check.evidence else bound


def notes(check: Check, *, delta_assumed: bool, added_columns: int) -> list[str]:
    """What the reader should know beside the verdict."""
    lines, claim = [], check.question.claim
    if delta_assumed and check.epsilon_emp is not None:
        lines.append(f"No δ was given, so δ = {check.question.delta:.4g} was assumed. Give the generator's own.")
    if claim and check.verdict != Verdict.VIOLATION and (check.epsilon_emp or 0) > claim.epsilon:
        lines.append(
            f"The bound is above the claimed ε. That is suspicious, but a {percent(CONFIDENCE)} bound may be too high "
            "by luck, and a violation needs stronger evidence."
        )
    if check.sizes != check.rows:
        lines.append(
            f"{check.sizes.members:,} people were trained on, and {check.sizes.others:,} held out. Each counts once, "
            "as "
            "their row that scores highest. So every count of scoring or copied rows is one of people."
        )
    if added_columns:
        lines.append(f"Columns that only the synthetic table has were left out: {added_columns}.")
    if check.unlike_columns and check.obstacle is not Obstacle.UNLIKE:
        lines.append(f"These columns are not written alike, and did not help: {', '.join(check.unlike_columns)}.")
    if check.epsilon_emp is not None:
        lines.append("The split passed a test of randomness. No test can prove it random, and the result assumes so.")
    return [*lines, "This result holds row numbers and no values. But it depends on real rows, so do not publish it."]


def split_text(training_rows: int, holdout_rows: int, planted: int) -> str:
    """What a split made, and what to do next."""
    lines = [f"Split at random into {training_rows:,} training rows and {holdout_rows:,} held out."]
    if planted:
        lines.append(
            f"{planted:,} of them are made up, with labels and extreme values of their own. They distort the synthetic "
            "table, so use this fit for the test only."
        )
    lines.append(
        "Fit the generator on the training table alone, and then check its output against both (tight-audit check)."
    )
    return "\n".join(lines)
