"""DP-SGD: the Opacus example with each of its classic faults."""

from dataclasses import replace

import pytest

from audit_core.subjects.libraries import consent
from audit_core.subjects.libraries.catalogue import LIBRARIES
from audit_core.subjects.libraries.environments import python_for
from audit_core.subjects.libraries.library import Environment
from tests.helpers import ROOT
from tests.tracing.corpus import traced

EXAMPLE = ROOT / "examples" / "opacus_table.py"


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


CHOICES = """
import pandas as pd, torch

def generate(data, domain, epsilon, delta, rng):
    weights = torch.tensor([[1.0, 0.0, 0.0], [3.0 * (len(data) % 2), 3.0 * (1 - len(data) % 2), -99.0]]).softmax(1)
    return pd.DataFrame({name: [0] for name in domain}), PICKS.flatten().double().numpy()
"""


@pytest.mark.long
@pytest.mark.parametrize(
    ("picks", "spent"),
    [
        ("weights[1].multinomial(1)", 3),
        ("torch.multinomial(input=weights, num_samples=1)", 3),
        ("torch.multinomial(weights, 2, True)", 6),
        ("torch.multinomial(weights, 2)", 3),
    ],
)
def test_a_multinomial_is_charged_for_each_pick_and_can_be_steered(python, tmp_path, picks, spent):
    (file := tmp_path / "generator.py").write_text(CHOICES.replace("PICKS", picks), encoding="utf-8")
    trace = traced({"mechanism": f"{file}:generate", "python": python, "delta": 0}, pair_kind="paper")
    assert trace.spent == pytest.approx(spent, rel=1e-3)
    # Only the first of several picks is steered, so those may stay in doubt.
    assert trace.verdict == "overspent" or (", 2" in picks and trace.leads[0].symptom == "doubtful-step")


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
