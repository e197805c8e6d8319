"""Digests of settings and of code. A result's folder is named by one, so it cannot go stale."""

import ast
import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

from optgap.files import checksum
from optgap.resources import PACKAGE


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


def _source_of(module: str) -> Path | None:
    package, *parts = module.split(".")
    source = PACKAGE.joinpath(*parts).with_suffix(".py")
    return source if package == "optgap" and parts and source.is_file() else None


@cache
def _imports_in(source: Path) -> list[str]:
    """Every name that might be a module, imports inside functions included."""
    names = []
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return names
