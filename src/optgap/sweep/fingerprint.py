"""Digests of settings and of code. A result's folder is named by one, so it cannot go stale."""

import ast
import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

from optgap.files import checksum
from optgap.resources import PACKAGE, SCRIPTS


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
    return digest(code_digest(f"optgap.studies.{study}", "optgap.sweep.batch"), scripts)


def _source_of(module: str) -> Path | None:
    package, *parts = module.split(".")
    source = PACKAGE.joinpath(*parts).with_suffix(".py")
    return source if package == "optgap" and parts and source.is_file() else None


@cache
def _imports_in(source: Path) -> list[str]:
    """Every name that might be a module, imports inside functions included."""
    names = []
    statements: list[ast.AST] = [ast.parse(source.read_bytes(), source)]
    while statements:
        node = statements.pop()
        # Every job does this, and ast.walk would spend most of its time inside expressions.
        statements += [
            part for part in ast.iter_child_nodes(node) if not isinstance(part, ast.expr)
        ]
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return names
