"""Digests of settings and of code. A result's folder is named by them, so it cannot go stale."""

import hashlib
import json
from collections.abc import Iterator
from functools import cache
from typing import Any

from optgap.losses.catalogue import LOSSES
from optgap.methods.contender import Contender
from optgap.methods.method import METHODS
from optgap.sweep.imports import Imports, Module


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def meaning_of(modules: list[Module]) -> str:
    return digest({module.name: module.source.meaning for module in modules})


@cache
def code_digest(*names: str) -> str:
    """Of these modules and what they import. Methods' labels and colours count, as for a figure."""
    modules = _imports().reach(names)
    return digest(meaning_of(modules), {module.name: module.source.look for module in modules})


def method_digest(method: Contender) -> str:
    return meaning_of(_imports().reach(modules_of(method)))


def modules_of(method: Contender) -> list[str]:
    """A method's own module, and those of the losses that its settings name."""
    named = [
        LOSSES[value]
        for key, values in (method.options | method.params | method.tune).items()
        for value in _strings_in(values)
        if "loss" in key and value in LOSSES
    ]
    return [method.estimator or METHODS[method.base or method.name], *named]


def _strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for one in value:
            yield from _strings_in(one)
    elif isinstance(value, str):
        yield value


_imports = cache(Imports)
