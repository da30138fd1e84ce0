"""Two searches for the mask of bits that a fitness function likes best, with the paper's parameters."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Fitness = Callable[[Mask], float]
Steps = Iterator[tuple[Mask, float]]
"""The best mask so far and its fitness: at the start, and after each step."""

PARTICLES, ITERATIONS = 20, 50
POPULATION, GENERATIONS = 200, 150

_FIRST_INERTIA = 1.2
_OWN_PULL, _SWARM_PULL = 0.7, 1.2
_MAX_VELOCITY = 6.0
_CROSSOVER, _MUTATION = 0.92, 0.01


def swarm(fitness: Fitness, bits: int, size: int, steps: int, rng: np.random.Generator) -> Steps:
    """Binary particle swarm optimisation (Kennedy and Eberhart, 1997)."""
    shape = (size, bits)
    masks, velocity = rng.random(shape) < 0.5, np.zeros(shape)
    own_best, own_fitness = masks.copy(), _rate(fitness, masks)
    yield own_best[own_fitness.argmax()].copy(), own_fitness.max()
    for inertia in np.linspace(_FIRST_INERTIA, 0, steps):
        position = masks.astype(float)
        velocity = (
            inertia * velocity
            + _OWN_PULL * rng.random(shape) * (own_best - position)
            + _SWARM_PULL * rng.random(shape) * (own_best[own_fitness.argmax()] - position)
        ).clip(-_MAX_VELOCITY, _MAX_VELOCITY)
        masks = rng.random(shape) < 1 / (1 + np.exp(-velocity))
        rated = _rate(fitness, masks)
        better = rated > own_fitness
        own_best[better], own_fitness[better] = masks[better], rated[better]
        yield own_best[own_fitness.argmax()].copy(), own_fitness.max()


def genetic(fitness: Fitness, bits: int, size: int, steps: int, rng: np.random.Generator) -> Steps:
    """Parents pair at random, and the best of parents and offspring live on. `size` is even."""
    masks = rng.random((size, bits)) < 0.5
    rated = _rate(fitness, masks)
    yield masks[rated.argmax()], rated.max()
    for _ in range(steps):
        mothers, fathers = np.split(masks[rng.permutation(size)], 2)
        swapped = (rng.random(mothers.shape) < 0.5) & (rng.random((len(mothers), 1)) < _CROSSOVER)
        offspring = np.vstack([np.where(swapped, fathers, mothers), np.where(swapped, mothers, fathers)])
        offspring ^= rng.random(offspring.shape) < _MUTATION
        masks, rated = np.vstack([masks, offspring]), np.concatenate([rated, _rate(fitness, offspring)])
        survivors = np.argsort(-rated, kind="stable")[:size]
        masks, rated = masks[survivors], rated[survivors]
        yield masks[0], rated[0]


def _rate(fitness: Fitness, masks: Mask) -> NDArray[np.float64]:
    return np.array([fitness(mask) for mask in masks])
