"""Random streams that depend on what is drawn, never on when or where it is drawn."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Streams:
    """The randomness of one instance of one study."""

    seed: int
    study: str
    instance: int

    def __call__(self, purpose: str, **values: Any) -> np.random.Generator:
        """A new generator. Two calls with the same purpose and values give the same numbers."""
        key = json.dumps([self.seed, self.study, self.instance, purpose, values], sort_keys=True)
        return np.random.default_rng(int.from_bytes(hashlib.sha256(key.encode()).digest()))
