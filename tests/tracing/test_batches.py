"""The credit for Poisson sampling, from the replays to the share of the budget. A model stands in for PyTorch."""

from types import SimpleNamespace

import pytest
from dp_accounting.pld import privacy_loss_distribution as pld

from audit_core.privacy import conversions
from audit_core.privacy.claims import Claim
from audit_core.tracer.accounts import Logged, Move
from audit_core.tracer.charges.bookings import booking_of, spent_by
from audit_core.tracer.in_host import terms
from audit_core.tracer.ledger import Symptom
from audit_core.tracer.rules import tensor_batches

STEPS, RATE, SIGMA, DELTA = 12, 0.1, 1.5, 1e-5
CLAIM = Claim(kind="approx", epsilon=1, delta=DELTA)
UNSAMPLED = conversions.epsilon_from_mu(mu=STEPS**0.5 / SIGMA, delta=DELTA)


class Training:
    """A Case in which each turn draws a batch and then adds noise to two layers.

    `reach(turn, is_in)` is the length of the target's gradient, where `is_in` says which batches have the target.
    """

    def __init__(self, reach, *, rate=RATE, family=terms.GAUSSIAN, is_together=True):
        batch = {"kind": terms.DRAW, "is_batch": True, "rate": rate}
        layer = {"kind": terms.ADDITION, "family": family}
        events = [Logged(index=at, site=0, draws=(), **(layer if at % 3 else batch)) for at in range(3 * STEPS)]
        self.record, self.reach, self.leads = SimpleNamespace(events=events), reach, []
        self.stays_together, self.where = lambda replay: is_together, lambda event: ()

    def find(self, symptom, where):
        self.leads.append(symptom)

    def _moves(self, reach_instead):
        gaps = [abs(self.reach(turn, [True] * STEPS) - reach_instead(turn)) for turn in range(STEPS)]
        return [
            Move(index=3 * turn + layer, distances=[part * gap], scales=[SIGMA])
            for turn, gap in enumerate(gaps)
            for layer, part in ((1, 0.6), (2, 0.8))
            if gap
        ]

    def replay(self, left_out):
        is_in = [3 * turn not in left_out for turn in range(STEPS)]
        return SimpleNamespace(moves=self._moves(lambda turn: self.reach(turn, is_in)))

    def spent(self):
        bookings = [booking_of(self.record.events[move.index], move) for move in self._moves(lambda turn: 0)]
        return spent_by(tensor_batches.priced(self, bookings), CLAIM)


def own_batch(turn, is_in):
    return float(is_in[turn])


def reference(rate, times=STEPS):
    """dp_accounting's own model of the mechanism, which the ledger does not use."""
    one = pld.from_gaussian_mechanism(SIGMA, sampling_prob=rate, value_discretization_interval=2e-3)
    return one.self_compose(times)


@pytest.mark.parametrize("rate", [RATE, 0.5])
def test_steps_that_see_the_target_through_their_own_batch_earn_its_rate(rate):
    training = Training(own_batch, rate=rate)
    assert training.spent() == pytest.approx(reference(rate).get_epsilon_for_delta(DELTA), rel=1e-3)
    assert not training.leads


def test_a_step_that_reads_the_whole_table_pays_in_full():
    training = Training(lambda turn, is_in: float(is_in[turn] or turn == 5))
    both = reference(RATE, STEPS - 1).compose(reference(1.0, 1))
    assert training.spent() == pytest.approx(both.get_epsilon_for_delta(DELTA), rel=1e-3)
    assert not training.leads


UNJUSTIFIED = {
    **{
        f"the batch of {lag} turns ago too": {
            "reach": lambda turn, is_in, lag=lag: (is_in[turn] + is_in[turn - lag if turn >= lag else turn]) / 2
        }
        for lag in (1, 2, 4)
    },
    "its batch and the table": {"reach": lambda turn, is_in: (is_in[turn] + 1) / 2},
    "numbers that met no rate": {"reach": own_batch, "rate": None},
    "another path without the target": {"reach": own_batch, "is_together": False},
}


@pytest.mark.parametrize("name", UNJUSTIFIED)
def test_any_other_step_earns_nothing_and_is_a_lead(name):
    training = Training(**UNJUSTIFIED[name])
    assert training.spent() == pytest.approx(UNSAMPLED) and training.leads == [Symptom.ROW_DRAWS]


def test_noise_that_is_not_gaussian_earns_nothing():
    training = Training(own_batch, family=terms.LAPLACE)
    layers = [pld.from_laplace_mechanism(SIGMA / part, value_discretization_interval=1e-3) for part in (0.6, 0.8)]
    unsampled = layers[0].compose(layers[1]).self_compose(STEPS).get_epsilon_for_delta(DELTA)
    assert training.spent() == pytest.approx(unsampled, rel=1e-3) and training.leads == [Symptom.ROW_DRAWS]
