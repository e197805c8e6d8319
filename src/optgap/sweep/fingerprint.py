"""Digests of settings and of code. A result's folder is named by them, so it cannot go stale."""

import hashlib
import importlib.util
import json
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from optgap.losses.catalogue import LOSSES
from optgap.methods.contender import Contender
from optgap.methods.method import METHODS
from optgap.resources import PACKAGE
from optgap.studies.registry import STUDIES
from optgap.sweep.syntax import read_source

TRAINING = ("optgap.losses.", "optgap.solvers.", "optgap.predictors.", "optgap.methods.")
# Only here, and in a user's code, can a string such as "huber" be a request for that loss.
NAME_LOSSES = ("optgap.predictors.", "optgap.methods.", "optgap.guarantees.")


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Code:
    """Modules by name. `files` has the checksum and the meaning of each one's file."""

    meanings: dict[str, str]
    files: dict[str, list[str]]

    def __or__(self, other: "Code") -> "Code":
        return Code(self.meanings | other.meanings, self.files | other.files)

    def digest(self) -> str:
        return digest(self.meanings)


def code_of(*names: str, without: tuple[str, ...] = ()) -> Code:
    """These modules or "module:function"s, and all that they import of optgap and the user."""
    sources = {module: (path, read_source(path)) for module, path in _reach(names, without).items()}
    return Code(
        {module: source.meaning for module, (_, source) in sources.items()},
        {str(path): [source.checksum, source.meaning] for path, source in sources.values()},
    )


def code_digest(*modules: str) -> str:
    """For what is shown and not fitted, so that methods' labels and colours count too."""
    sources = {module: read_source(path) for module, path in _reach(modules, ()).items()}
    return digest({module: [source.meaning, source.look] for module, source in sources.items()})


def study_code(study: str, *, drawing_only: bool = False) -> Code:
    """What draws a study's instances and scores a fit on them."""
    return code_of(STUDIES[study], "optgap.sweep.batch", without=TRAINING if drawing_only else ())


def method_code(method: Contender) -> Code:
    """Its own module, and the losses that its settings name."""
    settings = {key: [value] for key, value in (method.options | method.params).items()}
    named = [
        LOSSES[value]
        for key, values in (settings | method.tune).items()
        for value in _strings_in(values)
        if "loss" in key and value in LOSSES
    ]
    return code_of(method.estimator or METHODS[method.base or method.name], *named)


def method_digest(method: Contender) -> str:
    return method_code(method).digest()


def _strings_in(values: list[Any]) -> Iterator[str]:
    for value in values:
        if isinstance(value, list):
            yield from _strings_in(value)
        elif isinstance(value, str):
            yield value


def _reach(names: Iterable[str], without: tuple[str, ...]) -> dict[str, Path]:
    pending = [name.partition(":")[0] for name in names]
    named = {name.partition(".")[0] for name in pending}
    reached: dict[str, Path] = {}
    seen: set[str] = set()
    while pending:
        if (name := pending.pop()) in seen:
            continue
        seen.add(name)
        for module, path in _files_of(name, named):
            if module not in reached and not f"{module}.".startswith(without):
                reached[module] = path
                pending += _needs(module, path)
    return reached


def _needs(module: str, path: Path) -> Iterator[str]:
    """The dotted names that a module may load."""
    source, is_optgap = read_source(path), path.is_relative_to(PACKAGE)
    for name in _absolute(source.imports, module if path.stem == "__init__" else _parent(module)):
        if name.partition(".")[0] == "optgap":
            yield name
            yield from _loaded_on_use(name, () if is_optgap else source.attributes)
        elif not is_optgap:
            yield name
    if not is_optgap or module.startswith(NAME_LOSSES):
        yield from (LOSSES[name] for name in source.strings & LOSSES.keys())


def _loaded_on_use(name: str, attributes: Collection[str]) -> Iterator[str]:
    """Where a name such as optgap.LinearPredictor lives, which its package's stub tells."""
    parts = name.split(".")
    for depth in range(1, min(len(parts), 2) + 1):
        if (stub := PACKAGE.joinpath(*parts[1:depth], "__init__.pyi")).is_file():
            wanted = {*parts[depth : depth + 1], *attributes}
            offered = _absolute(read_source(stub).imports, ".".join(parts[:depth]))
            yield from (one for one in offered if wanted & {"*", one.rpartition(".")[2]})


def _absolute(names: Iterable[str], package: str) -> Iterator[str]:
    for name in names:
        with suppress(ImportError):  # a relative import outside a package
            yield importlib.util.resolve_name(name, package)


def _parent(module: str) -> str:
    return module.rpartition(".")[0]


def _files_of(name: str, named: Collection[str]) -> Iterator[tuple[str, Path]]:
    """The files that importing a dotted name runs: each package's on the way, and the module's."""
    parts = name.split(".")
    for place in _places(parts[0], parts[0] in named):
        for depth in range(1, len(parts) + 1):
            stem = place.joinpath(*parts[1:depth])
            for path in (stem / "__init__.py", stem.with_name(f"{stem.name}.py")):
                if path.is_file():
                    yield ".".join(parts[:depth]), path
                    break


def _places(top: str, is_named: bool) -> list[Path]:
    """Where a top-level module may be, less its .py. An installed one counts only if named."""
    if top == "optgap":
        return [PACKAGE]
    if top in sys.stdlib_module_names:
        return []
    places = [Path.cwd() / top]
    with suppress(ImportError, ValueError):
        if spec := importlib.util.find_spec(top):  # this runs none of its code
            found = spec.submodule_search_locations or ([spec.origin] if spec.origin else [])
            places += [
                place.with_suffix("")
                for place in map(Path, found)
                if is_named or not {"site-packages", "dist-packages"} & set(place.parts)
            ]
    return places
