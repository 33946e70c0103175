"""From three tables to a verdict. Membership is kept from the attacks, and meets their scores only here."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from audit_core.arrays import Bools, Floats, Ints
from audit_core.game.analysis import FALSE_ALARMS
from audit_core.game.bounds import one_run
from audit_core.game.bounds.one_run import Guesses, Sizes
from audit_core.privacy.claims import Claim
from audit_core.privacy.verdict import Evidence, Gap, Tested, Verdict, verdict_of
from audit_core.questions.check import marginals
from audit_core.questions.check.copies import Copies, find_copies
from audit_core.questions.check.pool import Pool, pooled, rows_in
from audit_core.questions.check.randomness import Imbalance, Sign, imbalances
from audit_core.questions.check.values import Table
from audit_core.threads import one_thread

CONFIDENCE = 0.9
_TRIALS, _MUST_SUCCEED = 10, 8  # of copying, to find what would have been caught


class RowAttack(StrEnum):
    """A way to score the real rows."""

    COPIES = "copies"
    RARE = "rare"
    DENSITY = "density"


# Every attack is tried, and pays with its share of the false alarms.
SHARES = {RowAttack.COPIES: 0.5, RowAttack.RARE: 0.4, RowAttack.DENSITY: 0.1}


class Obstacle(StrEnum):
    """Why there is no verdict."""

    NO_HOLDOUT = "no-holdout"
    NOT_RANDOM = "not-random"
    NO_POWER = "no-power"  # not even the training table itself would be a violation
    UNLIKE = "unlike"  # a synthetic column cannot be compared with the real one


_GAPS = {
    Obstacle.NO_HOLDOUT: Gap.NOT_RANDOM,
    Obstacle.NOT_RANDOM: Gap.NOT_RANDOM,
    Obstacle.NO_POWER: Gap.TOO_FEW_RUNS,
    Obstacle.UNLIKE: Gap.UNREAD,
}


@dataclass(frozen=True)
class Question:
    """What is asked. Without a `claim` it is only how large ε must be, at this δ and under this relation."""

    claim: Claim | None
    delta: float
    relation: str
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Check:
    """All that was found. Arrays have an entry for each person, in the pool's order. It holds no value."""

    question: Question
    sizes: Sizes  # of people
    rows: Sizes
    synthetic_rows: int
    columns: list[str]
    unlike_columns: list[str]
    places: Ints = field(repr=False)  # of their rows: from 0, through the training table and on through the holdout
    copies: Copies = field(repr=False)
    scores: Mapping[RowAttack, Floats] = field(repr=False)
    obstacle: Obstacle | None = None
    imbalances: list[Imbalance] = field(default_factory=list)
    bounds: Mapping[RowAttack, float] = field(default_factory=dict)  # on ε. They hold together
    mu_emp: float | None = None
    evidence: Mapping[RowAttack, Guesses] = field(default_factory=dict)  # of each attack that refutes the claim
    catchable_copies: int | None = None

    @property
    def verdict(self) -> Verdict | None:
        """None if there is a bound, but nothing was claimed."""
        if not (self.question.claim or self.obstacle):
            return None
        gaps = frozenset([_GAPS[self.obstacle]] if self.obstacle else [])
        return verdict_of(Evidence(attack=Tested(found_fault=bool(self.evidence), gaps=gaps)))

    @property
    def is_member(self) -> Bools:
        """Which rows were trained on."""
        return self.places < self.rows.members

    @property
    def epsilon_emp(self) -> float | None:
        """The lower bound on ε, or None where the split allows none."""
        return max(self.bounds.values(), default=None)

    def ranking(self, attack: RowAttack) -> Ints:
        """The rows from the top score down. Ties keep the pool's order, which is random."""
        return np.argsort(-self.scores[attack], kind="stable")

    def tests(self, attack: RowAttack, delta: float, level: float) -> list[Guesses]:
        """This attack's tests, with its share of the `level`."""
        return one_run.guesses_of(self.is_member[self.ranking(attack)], delta, level * SHARES[attack])


def planning_delta(claim: Claim) -> float:
    """The δ that the tests of this claim must leave room for. A Gaussian curve allows no total failure."""
    return 0.0 if claim.kind == "gdp" else claim.delta


def attack_scores(pool: Pool, rng: np.random.Generator) -> tuple[Copies, dict[RowAttack, Floats]]:
    """The copies, and every attack's score for each real row. Higher means member."""
    copies = find_copies(pool, rng)
    return copies, {
        RowAttack.COPIES: copies.scores,
        RowAttack.RARE: marginals.rare_scores(pool, rng),
        RowAttack.DENSITY: marginals.density_scores(pool, rng),
    }


def _unlike_columns(pool: Pool) -> list[str]:
    """Those that mostly hold numbers in the real rows and none in the synthetic ones, or likewise words."""
    names = []
    for column in pool.columns:
        real, synthetic = (codes[codes != column.missing] for codes in (column.real, column.synthetic))
        if not (len(real) and len(synthetic)):
            continue
        mostly_numbers = 2 * np.count_nonzero(real < len(column.numbers)) > len(real)
        if not np.any((synthetic < len(column.numbers)) == mostly_numbers):
            names.append(column.name)
    return names


def catchable_copies(claim: Claim, identities: Ints, is_member: Bools, rng: np.random.Generator) -> int | None:
    """How many training rows, copied at random and all recognised, would be a violation at least 8 times in 10.

    Equal real rows cannot be told apart, so a table with many takes more. None if no number would do.
    """
    members = np.flatnonzero(is_member)
    sizes, repeats = Sizes(len(members), len(is_member) - len(members)), np.bincount(identities)
    delta, level = planning_delta(claim), FALSE_ALARMS * SHARES[RowAttack.COPIES]

    def is_caught(count: int) -> bool:
        copied = np.bincount(identities[rng.choice(members, count, replace=False)], minlength=len(repeats)) > 0
        ranked = is_member[np.argsort(-(copied[identities] / repeats[identities]), kind="stable")]
        return any(one_run.refutes(claim, sizes, test) for test in one_run.guesses_of(ranked, delta, level))

    for count, part in one_run.planned_tests(sizes, delta, level).items():
        is_possible = one_run.refutes(claim, sizes, Guesses(count, count, part))
        if is_possible and sum(is_caught(count) for _ in range(_TRIALS)) >= _MUST_SUCCEED:
            return count
    return None


def _with_bounds(check: Check) -> Check:
    question, sizes, level = check.question, check.sizes, 1 - CONFIDENCE
    delta, relation = question.delta, question.relation
    bounds = {
        attack: one_run.epsilon_lower_bound(sizes, check.tests(attack, delta, level), delta=delta, relation=relation)
        for attack in RowAttack
    }
    if not (question.claim and question.claim.kind == "gdp"):
        return replace(check, bounds=bounds)
    tests = [test for attack in RowAttack for test in check.tests(attack, 0.0, level)]
    return replace(check, bounds=bounds, mu_emp=one_run.mu_lower_bound(sizes, tests, relation=relation))


def _with_claim_tested(check: Check, claim: Claim) -> Check:
    evidence = {}
    for attack in RowAttack:
        tests = check.tests(attack, planning_delta(claim), FALSE_ALARMS)
        if refuting := [test for test in tests if one_run.refutes(claim, check.sizes, test)]:
            evidence[attack] = max(refuting, key=lambda test: (test.hits / test.count, test.count))
    if evidence:
        return replace(check, evidence=evidence)
    if check.catchable_copies is None:
        return replace(check, obstacle=Obstacle.NO_POWER)
    if check.unlike_columns:
        return replace(check, obstacle=Obstacle.UNLIKE)
    return check


def _best_rows(scores: Floats, owners: Ints) -> Ints:
    """For each person, the row that scores highest. Ties keep the pool's order, which is random."""
    order = np.lexsort((-scores, owners))
    return order[np.flatnonzero(np.diff(owners[order], prepend=-1))]


def run_check(
    training: Table, holdout: Table | None, synthetic: Table, question: Question, owners: Ints | None = None
) -> Check:
    """Check tables that have the same columns under the same names.

    `owners` says whose each real row is. A person then scores as their highest row, and is guessed once.
    """
    real = [training, holdout] if holdout else [training]
    rows = Sizes(rows_in(training), rows_in(holdout) if holdout else 0)
    shuffling, splitting, attacking, copying = np.random.default_rng(question.seed).spawn(4)
    places = shuffling.permutation(rows.members + rows.others)
    people = np.arange(len(places))
    if owners is not None:  # in an order of their own, in which those with many rows do not come first
        people = shuffling.permutation(owners.max() + 1)[owners[places]]
    any_row = _best_rows(np.zeros(len(places)), people)
    is_member = places[any_row] < rows.members
    sizes = Sizes(int(is_member.sum()), int((~is_member).sum()))
    with one_thread():
        signs = []
        if owners is not None and np.intersect1d(owners[: rows.members], owners[rows.members :]).size:
            signs = [Imbalance(Sign.PARTED_PERSON, None, 0.0)]
        elif holdout:
            signs = imbalances(pooled(real, None, places[any_row]), is_member, splitting)
        pool = pooled(real, synthetic, places)
        copies, scores = attack_scores(pool, attacking)
    best = _best_rows(copies.scores, people)
    copies = Copies(**{name: values[best] for name, values in vars(copies).items()})
    scores = {attack: own[_best_rows(own, people)] for attack, own in scores.items()}

    unlike = _unlike_columns(pool)
    check = Check(question, sizes, rows, pool.synthetic_rows, list(training), unlike, places[best], copies, scores)
    if not holdout:
        return replace(check, obstacle=Obstacle.NO_HOLDOUT)
    if signs:
        return replace(check, obstacle=Obstacle.NOT_RANDOM, imbalances=signs)
    check = _with_bounds(check)
    if not question.claim:
        return check
    catchable = catchable_copies(question.claim, pool.identities[0][any_row], is_member, copying)
    return _with_claim_tested(replace(check, catchable_copies=catchable), question.claim)
