"""The studies that a config can name: each module here that defines STUDY, under its own name."""

import importlib
import pkgutil

from optgap import studies

STUDIES = tuple(
    name
    for _, name, _ in pkgutil.iter_modules(studies.__path__)
    if hasattr(importlib.import_module(f"optgap.studies.{name}"), "STUDY")
)
