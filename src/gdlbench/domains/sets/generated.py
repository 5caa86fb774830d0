"""Simple solids, for work without a network."""

from collections.abc import Callable

import numpy as np

Profile = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]

# Each solid's distance from its axis and its height, along t in [0, 1].
PROFILES: dict[str, Profile] = {
    "sphere": lambda t: (2 * np.sqrt(t * (1 - t)), 2 * t - 1),
    "cylinder": lambda t: (np.ones_like(t), 2 * t - 1),
    "cone": lambda t: (np.sqrt(t), 1 - 2 * np.sqrt(t)),
    "torus": lambda t: (1 + 0.4 * np.cos(2 * np.pi * t), 0.4 * np.sin(2 * np.pi * t)),
}
# A square cross-section makes two more of them.
SQUARED = {"box": "cylinder", "pyramid": "cone"}
SOLIDS = [*PROFILES, *SQUARED]


def solid(name: str, count: int, random: np.random.Generator) -> np.ndarray:
    """Noisy points on an upright solid, stretched and turned at random."""
    radius, height = PROFILES[SQUARED.get(name, name)](random.random(count))
    around = np.exp(2j * np.pi * random.random(count))
    if name in SQUARED:
        around /= np.maximum(np.abs(around.real), np.abs(around.imag))
    plan = radius * around * np.exp(2j * np.pi * random.random())
    points = np.stack([plan.real, plan.imag, height], axis=1) * random.uniform(0.7, 1.3, 3)
    return points + random.normal(0, 0.02, points.shape)
