"""Write api.md from the public docstrings. Usage: python docs/api.py"""

import importlib
import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PAGE = Path(__file__).with_suffix(".md")
MODULES = ["optgap", "optgap.guarantees", "optgap.data", "optgap.torch"]
# A problem's other methods serve the solvers, and may change.
OF_PROBLEMS = {"decide", "best", "gap", "objective", "from_file", "from_pyomo"}


def page() -> str:
    intro = "Every name here keeps working in later releases. The tests run the examples."
    parts = ["<!-- Written by `python docs/api.py`. -->", "# API reference", intro]
    documented: set[Any] = set()
    for module in map(importlib.import_module, MODULES):
        parts.append(f"## `{module.__name__}`")
        for name in sorted(module.__all__):
            parts += entry(name, getattr(module, name), documented)
    return "\n\n".join(parts) + "\n"


def entry(name: str, thing: Any, documented: set[Any]) -> Iterator[str]:
    """A method that several classes share is described under the first of them."""
    yield from (f"### `{name}`", f"```python\n{name}{signature(thing)}\n```", markdown(thing))
    shared = []
    for method, function in methods(thing):
        if (source := getattr(function, "__func__", function)) in documented:
            shared.append(f"`{method}`")
        else:
            documented.add(source)
            yield from (f"#### `{name}.{method}{signature(function)}`", markdown(function))
    if shared:
        yield f"As above: {', '.join(shared)}."


def methods(thing: Any) -> Iterator[tuple[str, Any]]:
    for name, function in inspect.getmembers(thing, callable) if inspect.isclass(thing) else ():
        ours = (getattr(function, "__module__", None) or "").startswith("optgap")
        public = name in OF_PROBLEMS if hasattr(thing, "_minimise") else not name.startswith("_")
        if ours and public and function.__doc__:
            yield name, function


def signature(function: Any) -> str:
    parameters = inspect.signature(function).parameters.values()
    bare = [one.replace(annotation=one.empty) for one in parameters if one.name != "self"]
    return str(inspect.Signature(bare))


def markdown(thing: Any) -> str:
    """From NumPy's style of docstring, a paragraph at a time."""
    parts = []
    for paragraph in (inspect.getdoc(thing) or "").split("\n\n"):
        heading, body = re.fullmatch(r"(?:(\w+)\n-{4,}\n)?(.*)", paragraph, re.DOTALL).groups()
        if body.startswith(">>>"):
            parts.append(f"```pycon\n{body}\n```")
        elif heading and (items := re.findall(r"^(\S.*)((?:\n +.*)+)", body, re.MULTILINE)):
            lines = [f"- `{key}`: {prose(' '.join(text.split()))}" for key, text in items]
            parts += [f"{heading}:", "\n".join(lines)]
        else:
            parts.append(prose(body))
    return "\n\n".join(parts)


def prose(text: str) -> str:
    """Outside code and displayed formulas, * and | are mathematics and not markup."""
    pieces = re.split(r"(`[^`]*`|^    .*$)", text, flags=re.MULTILINE)
    return "".join(p if i % 2 else re.sub(r"([*|<])", r"\\\1", p) for i, p in enumerate(pieces))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
