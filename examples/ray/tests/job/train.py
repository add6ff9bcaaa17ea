"""Fits a logistic regression by gradient descent, with the data sharded over Ray actors."""

import json
import math
import random
import socket
from typing import Any

import ray

Sample = tuple[list[float], int]

TRUE_WEIGHTS = [2.0, -3.0, 1.0, 0.5]
SHARDS = 2
EPOCHS = 40


def probability(weights: list[float], features: list[float]) -> float:
    return 1 / (1 + math.exp(-sum(w * x for w, x in zip(weights, features, strict=True))))


def make_samples(seed: int, count: int) -> list[Sample]:
    """Draw points, and label them by a plane that the training must find."""
    draw = random.Random(seed)
    points = [[draw.gauss(0, 1), draw.gauss(0, 1), draw.gauss(0, 1), 1.0] for _ in range(count)]
    return [(point, round(probability(TRUE_WEIGHTS, point))) for point in points]


def accuracy(weights: list[float], samples: list[Sample]) -> float:
    return sum(round(probability(weights, features)) == label for features, label in samples) / len(samples)


class Shard:
    def __init__(self, seed: int) -> None:
        self.samples = make_samples(seed, 1000)

    def gradient(self, weights: list[float]) -> list[float]:
        errors = [(probability(weights, features) - label, features) for features, label in self.samples]
        return [sum(error * features[i] for error, features in errors) / len(errors) for i in range(len(weights))]

    def host(self) -> str:
        return socket.gethostname()


def main() -> None:
    ray.init()
    # The head offers no CPU, so these run on the worker.
    actor = ray.remote(num_cpus=1 / SHARDS)(Shard)
    shards: list[Any] = [actor.remote(seed) for seed in range(SHARDS)]
    held_out = make_samples(SHARDS, 1000)
    weights = [0.0] * len(TRUE_WEIGHTS)
    before = accuracy(weights, held_out)
    for _ in range(EPOCHS):
        gradients = ray.get([shard.gradient.remote(weights) for shard in shards])
        weights = [w - sum(parts) / SHARDS for w, *parts in zip(weights, *gradients, strict=True)]
    hosts = sorted(set(ray.get([shard.host.remote() for shard in shards])))
    print("result", json.dumps({"before": before, "after": accuracy(weights, held_out), "hosts": hosts}))


if __name__ == "__main__":
    main()
