"""What a Python file means and names, apart from its comments, docstrings and layout."""

import ast
import hashlib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from optgap.resources import PACKAGE

# Hints for other tools, and the u of u"text".
NO_MEANING = ("ctx", "kind", "type_comment", "type_ignores")


@dataclass(frozen=True)
class Source:
    """A parsed file. The first three are digests.

    Attributes
    ----------
    checksum
        Of its bytes.
    meaning
        Of its syntax tree. It is the same under every version of Python.
    look
        Of a built-in method's label, colour and phrase, which `meaning` leaves out.
    imports
        Dotted names, imports inside functions included. A relative one keeps its leading dots.
    attributes, strings
        The names that follow a dot, and the string constants.
    """

    checksum: str
    meaning: str
    look: str = ""
    imports: frozenset[str] = frozenset()
    attributes: frozenset[str] = frozenset()
    strings: frozenset[str] = frozenset()


def read_source(path: Path) -> Source:
    return _parse(path.read_bytes(), path.parent == PACKAGE / "methods")


@cache
def _parse(content: bytes, is_method: bool) -> Source:
    checksum = hashlib.sha256(content).hexdigest()
    try:
        tree = ast.parse(content)
    except (SyntaxError, ValueError):  # importing it will say what is wrong
        return Source(checksum, checksum)
    reader = _Reader(is_method)
    texts = reader.text(tree), "".join(reader.looks)
    meaning, look = (hashlib.sha256(text.encode()).hexdigest() for text in texts)
    names = map(frozenset, (reader.imports, reader.attributes, reader.strings))
    return Source(checksum, meaning, look, *names)


@dataclass
class _Reader:
    """Writes a tree as text, and notes the names in it. `ast.dump` differs between versions."""

    is_method: bool
    looks: list[str] = field(default_factory=list)
    imports: set[str] = field(default_factory=set)
    attributes: set[str] = field(default_factory=set)
    strings: set[str] = field(default_factory=set)

    def text(self, node: Any) -> str:
        if isinstance(node, list):
            return ",".join(filter(None, map(self.text, node)))
        if not isinstance(node, ast.AST):
            return ascii(node)
        if _does_nothing(node):
            return ""
        if self.is_method and _is_look(node):
            self.looks.append(_Reader(False).text(node))
            return ""
        if isinstance(node, ast.JoinedStr):  # some versions leave empty pieces in an f-string
            node = ast.JoinedStr([one for one in node.values if getattr(one, "value", one) != ""])
        self._note(node)
        # A later version's new fields are empty in code that an earlier one can read.
        parts = [
            f"{name}=({text})"
            for name, value in ast.iter_fields(node)
            if value is not None and name not in NO_MEANING and (text := self.text(value))
        ]
        return f"{type(node).__name__}({''.join(parts)})"

    def _note(self, node: ast.AST) -> None:
        if isinstance(node, ast.Attribute):
            self.attributes.add(node.attr)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            self.strings.add(node.value)
        elif isinstance(node, ast.Import):
            self.imports.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = "." * node.level + (f"{node.module}." if node.module else "")
            self.imports.update(start + alias.name for alias in node.names)


def _does_nothing(node: ast.AST) -> bool:
    """A docstring, of an attribute too, and the `pass` or `...` that one can stand in for."""
    is_constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_constant or isinstance(node, ast.Pass)


def _is_look(node: ast.AST) -> bool:
    if isinstance(node, ast.keyword):
        return node.arg == "phrase"
    return isinstance(node, ast.Call) and getattr(node.func, "id", None) == "Look"
