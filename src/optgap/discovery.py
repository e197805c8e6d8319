"""Find losses, methods and studies by their files, so that a new one edits no other file."""

import importlib
from functools import cache
from typing import Any

from optgap.resources import PACKAGE


@cache
def modules_defining(constant: str, *packages: str) -> dict[str, str]:
    """The modules of these packages that assign to `constant`: {name: full name}.

    They are read and not imported, since some are slow to import.
    """
    return {
        source.stem: f"optgap.{package}.{source.stem}"
        for package in packages
        for source in sorted((PACKAGE / package).glob("*.py"))
        if f"\n{constant} = " in source.read_text(encoding="utf-8")
    }


def defined_in(module: str, constant: str) -> Any:
    return getattr(importlib.import_module(module), constant)
