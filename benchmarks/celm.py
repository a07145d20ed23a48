"""Fitting a CELM beside hpelm, with the same rows, hidden weights and penalty. Needs hpelm.

The second table is the memory that the fit takes beyond its input, as the rows grow.
"""

from __future__ import annotations

import tracemalloc

import hpelm
import numpy as np
from timing import show, timed

from churncast.metrics.binary import auc
from churncast.models.tabular.lesson import Lesson
from churncast.models.tabular.machine import Machine, RandomLayer, ridge

ROWS, TEST_ROWS, INPUTS, UNITS, C = 200_000, 20_000, 50, 500, 1.0


def made(rows: int, seed: int) -> Lesson:
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, INPUTS), np.float32)
    y = x[:, :6].sum(axis=1) + x[:, 6] * x[:, 7] + rng.normal(size=rows) > 1
    return Lesson(x, y.astype(np.float32), np.arange(rows) % 5 == 0, seed)


def with_churncast(lesson: Lesson) -> tuple[RandomLayer, np.ndarray]:
    layer = RandomLayer.of(lesson.x, UNITS, "sigmoid", 0)
    return layer, ridge(layer, lesson, np.arange(len(lesson.y)), [C])[0]


def with_hpelm(x: np.ndarray, y: np.ndarray, layer: RandomLayer) -> hpelm.ELM:
    model = hpelm.ELM(INPUTS, 1, norm=1 / C)
    model.add_neurons(UNITS, "sigm", layer.weights[:, :-1].T.copy(), layer.weights[:, -1].copy())
    model.train(x, 2 * y - 1, "r")
    return model


def speed() -> list[dict[str, object]]:
    lesson, test = made(ROWS, 0), made(TEST_ROWS, 1)
    ours, (layer, beta) = timed(lambda: with_churncast(lesson), 3)
    whole, machine = timed(lambda: Machine.fit(lesson, UNITS, "sigmoid", [C]), 3)
    scaled = layer.scaler(lesson.x)
    theirs, peer = timed(lambda: with_hpelm(scaled, lesson.y, layer), 3)
    results = {
        "hpelm": (theirs, peer.predict(layer.scaler(test.x))[:, 0]),
        "churncast": (ours, layer(test.x) @ beta),
        "churncast, calibrating on a fifth": (whole, machine.log_odds(test.x)),
    }
    return [
        {
            "fit": name,
            "seconds": seconds,
            "times hpelm": theirs / seconds,
            "accuracy": ((scores > 0) == test.y).mean(),
            "AUC": auc(test.y, scores),
        }
        for name, (seconds, scores) in results.items()
    ]


def memory(rows: int) -> dict[str, object]:
    lesson = made(rows, 0)
    tracemalloc.start()
    Machine.fit(lesson, UNITS, "sigmoid", [C])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {"rows": rows, "peak MiB": peak >> 20, "the whole hidden layer would be": rows * UNITS * 8 >> 20}


if __name__ == "__main__":
    show(speed())
    show([memory(rows) for rows in (50_000, 200_000, 800_000)])
