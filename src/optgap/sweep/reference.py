"""The schema, the key reference and a commented config, all from the config's classes.

`python -m optgap.sweep.reference` rewrites the two that are committed.
"""

import json
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from optgap.resources import DEFAULT_CONFIG, ROOT
from optgap.studies.registry import STUDIES
from optgap.studies.settings import Settings
from optgap.sweep.config import Config, section_class

Schema = dict[str, Any]

COMMAND = "python -m optgap.sweep.reference"
SCHEMA = ROOT / "workflow" / "schemas" / "config.schema.yaml"
README = ROOT / "config" / "README.md"
MARKER = f"<!-- The rest is written by `{COMMAND}`. -->\n"
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
KEYWORDS = dict(zip(("ge", "gt", "le", "lt"), BOUNDS, strict=True))
TYPES = {"boolean": "true or false", "string": "text", "object": "mapping", "null": "`null`"}


def generated_files() -> dict[Path, str]:
    schema = yaml.safe_dump(_schema(Config), sort_keys=False, allow_unicode=True)
    introduction = README.read_text(encoding="utf-8").partition(MARKER)[0]
    return {
        SCHEMA: f"# Written by `{COMMAND}`.\n{schema}",
        README: introduction + MARKER + "\n".join(_tables(Config, "", {})) + "\n",
    }


def commented_config() -> str:
    """Every key under its description. Only those that the default config sets are active."""
    header = "# optgap's default run. Edit a value, or remove a # to set another key."
    return "\n".join([header, *_lines(Config, _default_config(), "")]) + "\n"


def _default_config() -> dict[str, Any]:
    return yaml.safe_load(DEFAULT_CONFIG.read_text(encoding="utf-8"))


def _schema(section: type[Settings]) -> Schema:
    return json.loads(
        json.dumps(section.model_json_schema()),
        object_hook=_with_standard_bounds,
    )


def _with_standard_bounds(schema: Schema) -> Schema:
    """pydantic leaves a bound that follows a validator under its own name for it, such as `ge`."""
    for own, standard in KEYWORDS.items():
        if own in schema:
            schema[standard] = schema.pop(own)
    return schema


def _keys(section: type[Settings]) -> Iterator[tuple[str, Schema, type[Settings] | None]]:
    """Each key with its schema, and with its class if it is a section of its own."""
    for key, schema in _schema(section)["properties"].items():
        is_list = (
            "additionalProperties" in schema
            or any(one.get("type") == "array" for one in schema.get("anyOf", [schema]))
            or "patternProperties" in schema
        )
        yield key, schema, None if is_list else section_class(section, key)


def _tables(section: type[Settings], path: str, given: dict[str, Any]) -> Iterator[str]:
    given = given if path else _default_config()
    yield f"\n## `{path}`\n" if path else "\n## Top level\n"
    yield "| key | default | values | meaning |\n|---|---|---|---|"
    for key, schema, inner in _keys(section):
        if not path and key in STUDIES:
            continue
        default = given.get(key, schema.get("default"))
        shown = "" if inner or default is None else f"`{_inline(default)}`"
        values = "see below" if inner else _values(schema)
        if "grid" in section.model_fields[key].metadata:
            values = f"grid: {values.removesuffix(', or a list')}"
        cells = [f"`{key}`", shown, values, " ".join(schema.get("description", "").split())]
        yield "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"
    for key, schema, inner in _keys(section):
        if inner:
            yield from _tables(inner, f"{path}.{key}".lstrip("."), given.get(key) or {})
        elif each := _named_sections(section, key, schema):
            yield from _tables(each, f"{path}.{key}.<name>".lstrip("."), {})


def _named_sections(section: type[Settings], key: str, schema: Schema) -> type[Settings] | None:
    """The class of the sections that a key holds under names of the user's choice."""
    return section_class(section, key) if schema.get("type") == "object" else None


def _values(schema: Schema) -> str:
    if "anyOf" in schema:
        kinds = [one for one in schema["anyOf"] if one.get("type") != "null"]
        if len(kinds) == 2 and kinds[1].get("items") == kinds[0]:
            return f"{_values(kinds[0])}, or a list"
        return " or ".join(map(_values, kinds))
    if choices := schema.get("enum", [schema["const"]] if "const" in schema else []):
        return ", ".join(f"`{choice}`" for choice in choices)
    kind: str = schema.get("format") or schema.get("type", "object")
    if kind == "array":
        return f"list of: {_values(schema.get('items', {}))}"
    bounds = [f"{sign} {schema[key]:g}" for key, sign in BOUNDS.items() if key in schema]
    return f"{TYPES.get(kind, kind)} {' and '.join(bounds)}".strip()


def _lines(section: type[Settings], given: dict[str, Any], indent: str) -> Iterator[str]:
    for key, schema, inner in _keys(section):
        if not indent:
            yield ""
        about = schema.get("description", "") + ("" if inner else f" ({_values(schema)})")
        yield from _comment(about, indent)
        if not inner and (each := _named_sections(section, key, schema)):
            for name, one, _ in _keys(each):
                yield from _comment(f"<name>.{name}: {one.get('description', '')}", indent)
        start = f"{indent}{'' if key in given else '# '}{key}:"
        if inner:
            yield start
            yield from _lines(inner, given.get(key) or {}, indent + "  ")
        else:
            yield f"{start} {_inline(given.get(key, schema.get('default')))}"


def _comment(text: str, indent: str) -> list[str]:
    start = f"{indent}## "
    return textwrap.wrap(text.strip(), 100, initial_indent=start, subsequent_indent=start)


def _inline(value: Any) -> str:
    return yaml.safe_dump([value], default_flow_style=True, width=10_000).strip()[1:-1]


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text, encoding="utf-8")
