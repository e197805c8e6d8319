"""Read an LP or MPS file with HiGHS."""

import codecs
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import highspy
import numpy as np
from scipy import sparse

from optgap.problems.imported import ImportedModel
from optgap.problems.program import Program

SUFFIXES = (".lp", ".mps", ".lp.gz", ".mps.gz")
MAX_BYTES = 500_000_000
# Pyomo writes the objective's constant as the cost of this variable, which it fixes at 1.
HELPERS = ("ONE_VAR_CONSTANT",)


@contextmanager
def naming(path: str | Path) -> Iterator[None]:
    """Put the file's name before the message of any `ValueError`."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def read_model(path: str | Path) -> ImportedModel:
    with naming(path):
        model = _parse(Path(path))
    lp, size = model.lp_, model.lp_.num_col_
    kinds = np.array([int(kind) for kind in lp.integrality_] or [0] * size)
    triangle = sparse.csc_array((size, size))
    if model.hessian_.dim_:
        triangle = _columnwise(model.hessian_, size, size)
    program = Program(
        cost=np.array(lp.col_cost_),
        matrix=_columnwise(lp.a_matrix_, lp.num_row_, size),
        row_lower=np.array(lp.row_lower_),
        row_upper=np.array(lp.row_upper_),
        lower=np.array(lp.col_lower_),
        upper=np.array(lp.col_upper_),
        hessian=triangle + sparse.tril(triangle, -1).T,
        integer=kinds,
    )
    names = tuple(lp.col_names_)
    sense = "max" if lp.sense_ == highspy.ObjSense.kMaximize else "min"
    return ImportedModel(program, names, sense, tuple(n for n in names if n in HELPERS))


def _parse(path: Path) -> Any:
    if not path.name.lower().endswith(SUFFIXES):
        raise ValueError(f"a model file's name must end in one of {', '.join(SUFFIXES)}")
    if (size := path.stat().st_size) > MAX_BYTES:
        raise ValueError(f"the file has {size:,} bytes, and the limit is {MAX_BYTES:,}")
    highs, log = highspy.Highs(), []
    highs.setOptionValue("log_to_console", False)
    highs.setOptionValue("small_matrix_value", 1e-12)
    highs.cbLogging.subscribe(lambda event: log.append(event.message))
    with tempfile.TemporaryDirectory() as scratch:
        # HiGHS stumbles on the byte-order mark that some editors write.
        copy = Path(scratch) / path.name.lower()
        copy.write_bytes(path.read_bytes().removeprefix(codecs.BOM_UTF8))
        status = highs.readModel(str(copy))
    # HiGHS only warns when it skips an entry, such as one in a misspelt row. That is another model.
    complaints = [
        line.split(":", 1)[1].strip().replace(str(copy), path.name)
        for line in log
        if line.startswith("ERROR")
        or (line.startswith("WARNING") and "ignored" in line and "|value|" not in line)
    ]
    if complaints or status == highspy.HighsStatus.kError:
        raise ValueError("HiGHS cannot read all of it: " + "\n".join(complaints[:3]))
    model = highs.getModel()
    if len(model.lp_.col_names_) != model.lp_.num_col_:
        raise ValueError("two variables have one name, or one's entries are not next to each other")
    return model


def _columnwise(matrix: Any, n_rows: int, n_columns: int) -> Any:
    arrays = (np.array(matrix.value_), np.array(matrix.index_, dtype=int), matrix.start_)
    return sparse.csc_array(arrays, shape=(n_rows, n_columns))
