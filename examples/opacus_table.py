"""A small neural generator, trained by DP-SGD with Opacus. It predicts each column from those before it.

It needs PyTorch, so give it an environment of its own, with the packages in opacus_table.txt:

    tight-audit trace --mechanism examples/opacus_table.py:generate --python ENV/bin/python
"""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import torch
from opacus import GradSampleModule
from opacus.accountants.utils import get_noise_multiplier
from opacus.optimizers import DPOptimizer
from opacus.utils.uniform_sampler import UniformWithReplacementSampler

# None of these may follow the number of rows, which is private when a record can be added or removed.
BATCHES_AN_EPOCH, EPOCHS, ROWS = 8, 4, 50
RATE = 1 / BATCHES_AN_EPOCH
BOUND = 0.1  # on the length of each row's gradient


@cache
def noise_multiplier(epsilon: float, delta: float) -> float:
    """The least that Opacus's accountant allows."""
    return get_noise_multiplier(
        target_epsilon=epsilon, target_delta=delta, sample_rate=RATE, epochs=EPOCHS, accountant="prv"
    )


def logits(network: Any, codes: Any, sizes: list[int]) -> list[Any]:
    """For each column, the scores of its values, given the columns before it."""
    cells = torch.cat([torch.eye(size)[codes[:, at]] for at, size in enumerate(sizes)], dim=1)
    column_of_cell = torch.repeat_interleave(torch.tensor(sizes))
    is_earlier = column_of_cell < torch.arange(len(sizes)).unsqueeze(1)
    scores = network(cells.unsqueeze(1) * is_earlier)
    return [scores[:, at, column_of_cell == at] for at in range(len(sizes))]


def train(network: Any, codes: Any, sizes: list[int], multiplier: float) -> None:
    """Each step clips every row's gradient, and adds noise to their sum."""
    private = GradSampleModule(network, loss_reduction="sum")
    optimizer = DPOptimizer(
        torch.optim.SGD(private.parameters(), lr=0.1),
        noise_multiplier=multiplier,
        max_grad_norm=BOUND,
        expected_batch_size=None,
        loss_reduction="sum",
    )
    batches = UniformWithReplacementSampler(num_samples=len(codes), sample_rate=RATE)
    for _ in range(EPOCHS):
        for rows in batches:
            batch = codes[rows]
            optimizer.zero_grad()
            scores = logits(private, batch, sizes)
            losses = [
                torch.nn.functional.cross_entropy(own, batch[:, at], reduction="sum") for at, own in enumerate(scores)
            ]
            torch.stack(losses).sum().backward()
            optimizer.step()
    private.remove_hooks()


def generate(
    data: pd.DataFrame, domain: dict[str, int], epsilon: float, delta: float, rng: np.random.Generator
) -> pd.DataFrame:
    """Train on the integer codes, and then draw each column in turn."""
    sizes = list(domain.values())
    codes = torch.tensor(data[list(domain)].to_numpy().clip(0, np.array(sizes) - 1), dtype=torch.long)
    network = torch.nn.Sequential(torch.nn.Linear(sum(sizes), 16), torch.nn.Tanh(), torch.nn.Linear(16, sum(sizes)))
    train(network, codes, sizes, noise_multiplier(epsilon, delta))
    synthetic = torch.zeros((ROWS, len(sizes)), dtype=torch.long)
    with torch.no_grad():
        for at in range(len(sizes)):
            chances = logits(network, synthetic, sizes)[at].softmax(dim=1)
            synthetic[:, at] = torch.multinomial(chances, 1).squeeze(1)
    return pd.DataFrame(synthetic.numpy(), columns=list(domain))
