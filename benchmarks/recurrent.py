"""Training the daily LSTM and GRU on the CPU, beside the same networks in PyTorch. Needs torch.

Both take 30 days × 10 channels through 64 units and a dense layer of 128, with clipped Adam on batches of 256.
Each is run once before it is timed, so JAX's compiling is shown apart.
"""

from __future__ import annotations

import numpy as np
import torch
from timing import show, timed
from torch import nn

from churncast.core.features import Features
from churncast.features.daily import DailySeries
from churncast.metrics.binary import log_loss
from churncast.models.sequence.daily import DENSE_UNITS, Gru, Lstm, Recurrent
from churncast.models.tabular.lesson import Lesson

BATCH, BATCHES, EPOCHS, DAYS = 256, 150, 2, 30
CHANNELS = tuple("abcdefghij")


def made(rows: int, seed: int) -> Lesson:
    rng = np.random.default_rng(seed)
    series = rng.standard_normal((rows, len(CHANNELS), DAYS), np.float32)
    y = series[:, 0, -10:].sum(axis=1) + rng.normal(size=rows) > 0
    return Lesson(series.reshape(rows, -1), y.astype(np.float32), np.arange(rows) < BATCH, seed)


class TorchNetwork(nn.Module):
    def __init__(self, model: Recurrent) -> None:
        super().__init__()
        self.cell = {"lstm": nn.LSTM, "gru": nn.GRU}[model.kind](len(CHANNELS), model.units)
        self.head = nn.Sequential(nn.Linear(model.units, DENSE_UNITS), nn.ReLU(), nn.Linear(DENSE_UNITS, 1))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        by_day = x.view(len(x), len(CHANNELS), DAYS).permute(2, 0, 1).contiguous()
        return self.head(self.cell(by_day)[0][-1])[:, 0]


def with_torch(model: Recurrent, lesson: Lesson) -> TorchNetwork:
    torch.manual_seed(0)
    network, x, y = TorchNetwork(model), torch.tensor(lesson.x[BATCH:]), torch.tensor(lesson.y[BATCH:])
    optimiser = torch.optim.Adam(network.parameters(), model.rate, fused=True)
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(y)).split(BATCH):
            optimiser.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(network(x[rows]), y[rows]).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimiser.step()
    return network


def compare(model: Recurrent) -> dict[str, object]:
    lesson, test = made(BATCH * (BATCHES + 1), 0), made(4096, 1)
    features = Features((DailySeries(CHANNELS, DAYS),))
    first, _ = timed(lambda: model.learn(features, lesson))
    ours, fitted = timed(lambda: model.learn(features, lesson), 3)
    theirs, peer = timed(lambda: with_torch(model, lesson), 3)
    return {
        "cell": model.kind,
        "churncast, samples/s": round(BATCH * BATCHES * EPOCHS / ours),
        "PyTorch": round(BATCH * BATCHES * EPOCHS / theirs),
        "times PyTorch": theirs / ours,
        "compiling, s": first - ours,
        "log loss": log_loss(test.y, fitted.churn(test.x)),
        "PyTorch's": log_loss(test.y, peer(torch.tensor(test.x)).sigmoid().detach().numpy()),
    }


if __name__ == "__main__":
    show([compare(kind(epochs=EPOCHS)) for kind in (Lstm, Gru)])
