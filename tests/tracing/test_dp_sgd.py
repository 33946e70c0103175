"""DP-SGD: its accounting against other sources, and the Opacus example with each of its classic faults."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from audit_core.privacy import accounting
from audit_core.subjects.libraries import consent
from audit_core.subjects.libraries.catalogue import LIBRARIES
from audit_core.subjects.libraries.environments import python_for
from audit_core.subjects.libraries.library import Environment
from audit_core.tracing import amplifying, charges, composing
from tests.helpers import ROOT
from tests.tracing.corpus import traced

EXAMPLE = ROOT / "examples" / "opacus_table.py"
DELTA = 1e-3


def step(mu, batch=None, rate=1.0):
    return replace(charges.gaussian(np.array([mu]), np.array([1.0])), batch=batch, rate=rate)


def test_one_sampled_step_costs_what_the_closed_form_says():
    mu, rate = 1.5, 0.2
    epsilon = composing.least_epsilon([step(mu, 0, rate)], DELTA)
    # Sampling turns (ε′, δ′) into (log(1 + q(e^ε′ − 1)), qδ′), and that is tight.
    inner = math.log1p(math.expm1(epsilon) / rate)
    delta = norm.cdf(mu / 2 - inner / mu) - math.exp(inner) * norm.cdf(-mu / 2 - inner / mu)
    assert rate * delta == pytest.approx(DELTA, rel=0.01)


def test_the_layers_of_one_batch_share_its_coin():
    together = composing.least_epsilon([step(0.6, 0, 0.1), step(0.8, 0, 0.1)], DELTA)
    assert together == pytest.approx(composing.least_epsilon([step(1.0, 0, 0.1)], DELTA))
    assert composing.least_epsilon([step(0.6, 0, 0.1), step(0.8, 1, 0.1)], DELTA) < 0.9 * together


def test_steps_on_the_whole_table_cost_the_same_by_either_accountant():
    assert amplifying.least_epsilon([step(0.3), step(0.4)], DELTA) == pytest.approx(
        accounting.epsilon_from_mu(mu=0.5, delta=DELTA), rel=2e-3
    )
    choice = charges.choice([(np.log([0.7, 0.3]), np.log([0.5, 0.5]))], times=2)
    mixed = [step(0.3), charges.laplace(np.array([1.0]), np.array([4.0])), choice]
    assert amplifying.least_epsilon(mixed, DELTA) == pytest.approx(composing.least_epsilon(mixed, DELTA), rel=3e-3)


def test_steps_of_many_sizes_are_never_charged_more_than_they_cost():
    mus = np.linspace(0.5, 1, 30)
    levels = amplifying._levels(mus)
    charged = np.sort(np.repeat(*zip(*levels, strict=True)))
    assert len(levels) <= 12 and (charged <= mus).all() and (charged > 0.9 * mus).all()


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """The example's environment, which has PyTorch. Asking for the long tests is consent to it."""
    environment = Environment(pins_file="opacus_table.txt", megabytes=1000, is_large=True, wants_cpu_torch=True)
    packages = replace(
        LIBRARIES["mostlyai"], name="opacus", distribution="opacus", folder=EXAMPLE.parent, environment=environment
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TIGHT_AUDIT_CACHE", str(tmp_path_factory.mktemp("opacus")))
        patch.setenv(consent.VARIABLE, "yes")
        return str(python_for(packages))


STEP = "optimizer.step()"
# Each fault is the text that it replaces, its own, and a part of the line at which it must be caught.
OVERSPENDING = {
    "one epoch too many": ("range(EPOCHS)", "range(EPOCHS + 1)", STEP),
    "each layer clipped to the whole bound": (
        STEP,
        """for weights in private.parameters():
                lengths = weights.grad_sample.flatten(1).norm(dim=1)
                total = torch.einsum("i,i...", (BOUND / lengths).clamp(max=1), weights.grad_sample)
                weights.data -= 0.1 * (total + multiplier * BOUND * torch.randn_like(total))""",
        "torch.randn_like(total)",
    ),
    "no clipping of each example": (
        STEP,
        """for weights in private.parameters():
                weights.grad += torch.normal(0, multiplier * BOUND, weights.shape)
            optimizer.original_optimizer.step()""",
        "weights.grad +=",
    ),
}
LEADS = {
    "conditions from real rows": (
        "synthetic[:, at] = torch.multinomial(chances, 1).squeeze(1)",
        """synthetic[:, at] = torch.multinomial(chances, 1).squeeze(1)
            synthetic[:, 0] = codes[torch.randint(len(codes), (ROWS,)), 0]""",
        "torch.randint(len(codes)",
    ),
    "shuffled batches accounted as Poisson": (
        "for rows in batches:",
        "for rows in torch.randperm(len(codes)).tensor_split(BATCHES_AN_EPOCH):",
        "torch.randperm(",
    ),
    "a fixed seed": (
        "    sizes = list(domain.values())",
        "    torch.manual_seed(0)\n    sizes = list(domain.values())",
        "for rows in batches",
    ),
    "batches drawn ahead": ("for rows in batches:", "for rows in list(batches):", "list(batches)"),
}


def trace_of(python, folder, old="", new=""):
    source = EXAMPLE.read_text(encoding="utf-8")
    assert old in source
    (file := folder / "generator.py").write_text(source.replace(old, new), encoding="utf-8")
    return traced({"mechanism": f"{file}:generate", "python": python}, pair_kind="paper"), file


def lines_at(finding, file):
    lines = file.read_text(encoding="utf-8").splitlines()
    return [lines[int(place.rpartition(":")[2]) - 1] for place in finding.where if place.startswith(str(file))]


@pytest.mark.long
def test_the_example_spends_its_budget_and_no_more(python, tmp_path):
    trace, _ = trace_of(python, tmp_path)
    assert trace.verdict == "none-found" and 0.97 < trace.spent <= 1


@pytest.mark.long
@pytest.mark.parametrize("fault", OVERSPENDING)
def test_a_fault_in_training_overspends_at_its_line(python, tmp_path, fault):
    old, new, line = OVERSPENDING[fault]
    trace, file = trace_of(python, tmp_path, old, new)
    assert trace.verdict == "overspent" and trace.spent > 1.05
    assert line in lines_at(trace.findings[0], file)[0]


@pytest.mark.long
@pytest.mark.parametrize("fault", LEADS)
def test_what_has_no_rule_is_a_lead_at_its_line(python, tmp_path, fault):
    old, new, line = LEADS[fault]
    trace, file = trace_of(python, tmp_path, old, new)
    assert trace.verdict == "inconclusive"
    assert any(line in each for lead in trace.leads for each in lines_at(lead, file)[:1])
