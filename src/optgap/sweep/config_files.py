"""Config files as people save them. Snakemake reads only UTF-8, and names no mistake's line."""

from collections.abc import Iterable
from pathlib import Path

import yaml

from optgap.files import checksum, whole
from optgap.sweep.config import ConfigError
from optgap.text import decode

COPIES = Path(".snakemake/optgap/.configs")


def check_yaml(path: Path) -> None:
    """Name the line of a mistake, and refuse a repeated key, of which YAML drops the first."""
    _compose(path)


def as_utf8(path: Path) -> Path:
    """Check a config file. Return it, or a copy in UTF-8 if it has another encoding."""
    check_yaml(path)
    content = path.read_bytes()
    if (recoded := decode(content).encode()) == content:
        return path
    copy = COPIES / checksum(path)[:16] / path.name
    with whole(copy) as draft:
        draft.write_bytes(recoded)
    return copy


def name_as_typed(files: Iterable[Path], overrides: Iterable[str]) -> str | None:
    """The text of the last `name`. Read as a number, 2024_01 is 202401 and 1.10 is 1.1."""
    names = [
        value.value
        for document in map(_compose, files)
        if isinstance(document, yaml.MappingNode)
        for key, value in document.value
        if key.value == "name" and isinstance(value, yaml.ScalarNode)
    ]
    names += [one.removeprefix("name=") for one in overrides if one.startswith("name=")]
    return names[-1] if names else None


def _compose(path: Path) -> yaml.Node | None:
    try:
        document = yaml.compose(decode(path.read_bytes()), yaml.SafeLoader)
        _refuse_repeats(document)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ConfigError(f"{path}, line {line}: {error.problem}") from None
    except (ValueError, yaml.YAMLError):
        raise ConfigError(f"{path} is not text. Save it as UTF-8") from None
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    return document


def _refuse_repeats(node: yaml.Node | None) -> None:
    if not isinstance(node, yaml.MappingNode):
        return
    seen = []
    for key, value in node.value:
        if key.value in seen:
            problem = f"{key.value} is given twice. Keep one, or merge the two"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        seen.append(key.value)
        _refuse_repeats(value)
