import re

from running import ROOT


def test_the_example_runs_and_decides_within_capacity():
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL)
    names = {}
    exec(code, names)
    assert (names["decisions"] @ names["knapsack"].weights <= 9 + 1e-9).all()
