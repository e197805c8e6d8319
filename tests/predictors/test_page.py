"""The code in docs/predictors.md runs."""

import re

from running import ROOT


def test_the_examples_run():
    text, names = (ROOT / "docs" / "predictors.md").read_text(encoding="utf-8"), {}
    exec("".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), names)
    assert names["auto"].leaderboard_.loc[0, "candidate"] != "mean"
