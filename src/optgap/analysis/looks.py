"""The label, colour and marker of every method of a run, the user's own included."""

import colorsys
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

from optgap.methods.method import METHODS, Look, Method, method_named

# For the user's methods. No built-in one has any of these colours, or these stars.
COLOURS = ("#7A3BE8", "#D4145A", "#1B2A49", "#7FB800", "#00B5C8", "#FF8FA3", "#4B2E1E")
MARKERS: list[Any] = [(points, 1, turn) for turn in (0, 45) for points in (6, 4, 3, 10)]
GOLDEN_TURN = 0.381966


class Looks:
    """`own` is the config's `methods` section. No module of the user's is imported."""

    def __init__(self, own: Mapping[str, Mapping[str, Any]] | None = None) -> None:
        self.own = own or {}

    def __getitem__(self, method: str) -> Look:
        return self._looks.get(method) or Look(method, "#000000", "*")

    def phrase(self, method: str) -> str:
        """Its name within a sentence."""
        return method_named(method).phrase if method in METHODS else self[method].label

    def built_in(self, method: str) -> Method | None:
        """The built-in method that it is, or is based on."""
        name = self.own.get(method, {}).get("base") or method
        return method_named(name) if name in METHODS else None

    def ordered(self, methods: Iterable[str]) -> list[str]:
        """As in legends: built-in methods from the simplest on, and then the user's."""
        present = dict.fromkeys(methods)
        return [name for name in dict.fromkeys([*self._looks, *present]) if name in present]

    @cached_property
    def _looks(self) -> dict[str, Look]:
        by_complexity = sorted(METHODS, key=lambda name: method_named(name).complexity)
        looks = {name: method_named(name).look for name in by_complexity}
        taken = {look.colour for look in looks.values()}
        taken |= {str(own.get("colour")).upper() for own in self.own.values()}
        colours = (colour for colour in _colours() if colour not in taken)
        markers = itertools.cycle(MARKERS)
        labels = {
            name: " ".join((own.get("label") or "").split()) or name
            for name, own in self.own.items()
        }
        bearers = Counter([*labels.values(), *(look.label for look in looks.values())])
        for name, label in labels.items():
            colour = self.own[name].get("colour") or next(colours)
            distinct = label if bearers[label] == 1 else f"{label} ({name})"
            looks[name] = Look(distinct, colour, next(markers))
        return looks


def _colours() -> Iterator[str]:
    """The palette, and then hues that each fall in the widest space left by those before."""
    yield from COLOURS
    for turn in itertools.count():
        channels = colorsys.hsv_to_rgb(turn * GOLDEN_TURN % 1, 0.85, 0.7)
        yield "#" + "".join(f"{round(255 * channel):02X}" for channel in channels)
