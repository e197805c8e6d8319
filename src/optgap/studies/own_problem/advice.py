"""The standings in a user's terms: what to use, what it earns or spends, and what paid."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from optgap.analysis.looks import Looks
from optgap.analysis.plot import Finding
from optgap.studies.own_problem.standings import Standings

FRACTIONAL = (
    "The model was relaxed, so decisions are fractional, and all figures are those of the "
    "relaxation."
)
LOOKS_ORDERED = (
    "neighbouring rows have similar costs. If they are in time order, a random split flatters "
    "the methods and these intervals are too narrow. Set split: time."
)


@dataclass(frozen=True)
class Advice:
    """`facts` are the row of custom_data.csv. Without a `sense`, its run saved no winner."""

    standings: Standings
    looks: Looks
    facts: dict[str, Any]

    def findings(self) -> list[Finding]:
        choice = " ".join(filter(None, [self.recommendation(), self._saved()]))
        found = [Finding("Which method to use", choice, warnings=self.warnings())]
        if "sense" in self.facts:
            found.append(Finding("What it is worth", self._worth(), table=self.totals()))
        if paid := " ".join(map(self._whether_it_paid, self.standings.twins().items())):
            found.append(Finding("Did decision-aware training pay?", paid))
        return found

    def recommendation(self) -> str:
        """Name a best method only if every other one is clearly worse."""
        close, tried = self.standings.leaders, self.standings.ranked
        best, beaten = self.looks.phrase(close[0]), [one for one in tried if one not in close]
        if len(tried) == 1:
            advice = f"none, since only {best} was tried."
        elif len(close) == 1:
            advice = f"use {best}. It clearly beats {self.listed(beaten)}."
        else:
            advice = f"no clear difference between {self.listed(close)}."
            if beaten:
                advice += f" The lowest gap is that of {best}, which clearly beats "
                advice += f"{self.listed(beaten)}."
        plain = [self.standings.is_baseline(method) for method in tried]
        if any(map(self.standings.is_baseline, close)) and not all(plain):
            advice += " So the features bring no clear gain."
        return f"Recommendation: {advice}" + f" {FRACTIONAL}" * bool(self.facts.get("relaxed"))

    def warnings(self) -> list[str]:
        shuffled = self.facts["looks_ordered"] and not self.standings.in_time
        return [LOOKS_ORDERED] * bool(shuffled) + self.facts.get("warnings", "").splitlines()

    def totals(self) -> pd.DataFrame:
        standings = self.standings
        totals = standings.totals(self.facts["sense"])
        shown = {
            "Method": [self.looks[method].label for method in standings.ranked],
            "Earned" if self.facts["sense"] == "max" else "Spent": totals["total"].map(amount),
            "Share of the best": totals["share_of_best"].map(_percent),
        }
        if baseline := standings.baseline:
            shown[f"Gain over {self.looks.phrase(baseline)} (95% interval)"] = [
                "" if method == baseline else self._gain(method, baseline)
                for method in standings.ranked
            ]
        return pd.DataFrame(shown)

    @property
    def units(self) -> str:
        return f"{self.facts.get('unit', 'row')}s"

    def _saved(self) -> str:
        if "sense" not in self.facts:
            return ""
        winner = self.standings.winner
        why = ", as the simplest method that is not clearly worse," * (
            len(self.standings.leaders) > 1
        )
        chosen = f"The winner{why} is {self.looks.phrase(winner)}."
        if self.standings.own.get(winner, {}).get("estimator"):
            return (
                f"{chosen} Your own estimator cannot be stored without pickle, so winner/ keeps "
                f"its settings and all {self.units}, and optgap decide trains it again each time."
            )
        other = " To save another, list it alone in methods." * (winner != self.standings.ranked[0])
        saved = f"It is trained again on all {self.units}, and saved for optgap decide."
        return f"{chosen} {saved}{other}"

    def _worth(self) -> str:
        standings, winner = self.standings, self.standings.winner
        does = "earn" if self.facts["sense"] == "max" else "spend"
        own = standings.totals(self.facts["sense"]).iloc[standings.ranked.index(winner)]
        text = (
            f"On the {len(standings.gaps):,} test {self.units}, {self.looks.phrase(winner)} would "
            f"{does} {amount(own['total'])}, in the units of the objective. Knowing the true "
            f"costs, one would {does} {amount(standings.optimum)}."
        )
        if not (baseline := standings.baseline):
            return f"{text} List mean among the methods, to see the gain over a baseline."
        if baseline == winner:
            return text
        return (
            f"{text} The gain over the best baseline, {self.looks.phrase(baseline)}, is "
            f"{self._gain(winner, baseline)}."
        )

    def _whether_it_paid(self, pair: tuple[str, str | None]) -> str:
        method, twin = pair
        name = self.looks.phrase(method)
        if twin is None:
            return f"Not known for {name}: the same model was not also trained on the errors alone."
        answer = "Not clearly"
        if self.standings.clearly_beats(method, twin):
            answer = "Yes"
        elif self.standings.clearly_beats(twin, method):
            answer = "No"
        return (
            f"{answer} for {name}: its gain over {self.looks.phrase(twin)}, which trains the same "
            f"model on the errors alone, is {self._gain(method, twin)}."
        )

    def _gain(self, method: str, over: str) -> str:
        gain, low, high = map(amount, self.standings.gain(method, over))
        return f"{gain} ({low} to {high})"

    def listed(self, methods: Iterable[str]) -> str:
        *others, last = map(self.looks.phrase, self.looks.ordered(methods))
        return f"{', '.join(others)} and {last}" if others else last


def amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value + 0.0:.3g}"


def _percent(share: float) -> str:
    return "" if pd.isna(share) else f"{share:.1%}"
