"""Digests of settings and of code. A result's folder is named by one, so it cannot go stale."""

import hashlib
import json
import re
from functools import cache
from pathlib import Path
from typing import Any

from optgap.files import checksum
from optgap.methods.contender import Contender
from optgap.methods.method import METHODS
from optgap.resources import PACKAGE, SCRIPTS
from optgap.studies.registry import STUDIES

# Every job follows the imports, and parsing the modules would add a third to its start-up.
IMPORT = re.compile(r"^[ \t]*(?:from +(\S+) +)?import +(\([^)]*\)|.*)", re.MULTILINE)


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


@cache
def code_digest(*modules: str) -> str:
    """Changes with any of these modules, and with any of optgap's that they import."""
    reached: dict[str, str] = {}
    pending = list(modules)
    while pending:
        module = pending.pop()
        if module not in reached and (source := _source_of(module)):
            reached[module] = checksum(source)
            pending += _imports_in(source)
    return digest(reached)


@cache
def study_digest(study: str) -> str:
    """Covers all the code that draws, fits and scores a study's instances."""
    scripts = [checksum(SCRIPTS / name) for name in ("draw_instances.py", "fit_and_score.py")]
    return digest(code_digest(STUDIES[study], "optgap.sweep.batch"), scripts)


def method_digest(method: Contender) -> str:
    return "" if method.estimator else code_digest(METHODS[method.base or method.name])


def _source_of(module: str) -> Path | None:
    package, *parts = module.split(".")
    source = PACKAGE.joinpath(*parts).with_suffix(".py")
    return source if package == "optgap" and parts and source.is_file() else None


@cache
def _imports_in(source: Path) -> list[str]:
    """Every name that might be a module, imports inside functions included."""
    names: list[str] = []
    for module, imported in IMPORT.findall(source.read_text(encoding="utf-8")):
        words = re.findall(r"[\w.]+", imported)
        names += [module, *(f"{module}.{word}" for word in words)] if module else words
    return names
