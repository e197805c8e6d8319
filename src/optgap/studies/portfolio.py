"""Section 6.1 and Figure 2: long-only mean-variance portfolios on real returns."""

import gzip
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from optgap.arguments import Array
from optgap.problems.portfolio import Portfolio
from optgap.resources import SNAPSHOT
from optgap.solvers.fit import fit
from optgap.studies.settings import Cell, Count, Grid, Natural, Settings, Several
from optgap.studies.study import Case, Method, Outcome, Step, Study, program_sizes


class Source(Settings):
    source: Literal["snapshot"] = "snapshot"
    """Where the data come from."""


class PortfolioStudy(Study):
    methods: Several[Literal["ls", "spo_plus", "absolute", "huber"]] = ["ls", "spo_plus"]
    """The losses to compare."""
    m: Grid[Count] = [10, 15, 20, 25, 30]
    """Stocks."""
    n: Grid[Annotated[Count, Field(ge=2)]] = [100, 200, 300, 400, 500]
    """Training days."""
    instances: Count = 100
    """Random choices of stocks and days per cell."""
    test_days: Grid[Count] = [10]
    """Days to test on, right after the training days."""
    factor_lag: Grid[Natural] = [0]
    """Days by which the factors precede the returns. The paper's 0 looks ahead."""
    prices: Source = Field(default_factory=Source)
    factors: Source = Field(default_factory=Source)

    def check(self) -> None:
        header, *rows = gzip.decompress((SNAPSHOT / "prices.csv.gz").read_bytes()).splitlines()
        stocks, days = header.count(b","), len(rows) - max(1, *self.factor_lag)
        if max(self.m) > stocks:
            raise ValueError(f"m is {max(self.m)}, but the data has {stocks} stocks")
        if (window := max(self.n) + max(self.test_days)) > days:
            raise ValueError(f"n + test_days is {window}, but the data has {days} days of returns")

    def data(self, cell: Cell) -> dict[str, Step]:
        prices, factors = SNAPSHOT / "prices.csv.gz", SNAPSHOT / "factors.csv.gz"
        return {
            "returns": Step(
                "prepare_returns", "optgap.data.market:prepare_returns", inputs={"prices": prices}
            ),
            "factors": Step(
                "prepare_factors", "optgap.data.market:prepare_factors", inputs={"factors": factors}
            ),
        }

    def program_sizes(self) -> list[tuple[int, bool]]:
        return program_sizes(self.methods, max(self.n), max(self.m), quadratic=True)

    def figures(self) -> list[str]:
        return ["figure2"]

    @staticmethod
    def draw(case: Case) -> dict[str, Array]:
        m, n, test_days = (case.cell[key] for key in ("m", "n", "test_days"))
        dates, tickers, returns, _ = _market(case)
        stocks = np.sort(case.streams("stocks", m=m).choice(returns.shape[1], m, replace=False))
        first = int(case.streams("window", m=m, n=n).random() * (len(dates) - n - test_days + 1))
        where = {"tickers": tickers[stocks], "first_date": dates[first]}
        return where | {"stocks": stocks, "first_day": np.array(first)}

    @staticmethod
    def run(case: Case, drawn: Mapping[str, Array], method: Method) -> Outcome:
        dates, _, returns, factors = _market(case)
        first = int(drawn["first_day"])
        training = slice(first, first + case.cell["n"])
        test = slice(training.stop, training.stop + case.cell["test_days"])
        returns = returns[:, drawn["stocks"]]
        portfolio = Portfolio(np.atleast_2d(np.cov(returns[training], rowvar=False)))
        fitted = fit(
            portfolio, factors[training], returns[training], loss=method.name, solver=method.solver
        )
        gaps = portfolio.gap(fitted.predict(factors[test]), returns[test])
        days = enumerate(zip(dates[test], gaps, strict=True), start=1)
        rows = [{"day": day, "date": date, "gap": gap} for day, (date, gap) in days]
        return Outcome.of(fitted, "portfolio", rows)


def _market(case: Case) -> tuple[Array, Array, Array, Array]:
    return _aligned(case.data["returns"], case.data["factors"], case.cell["factor_lag"])


@cache
def _aligned(returns_at: Path, factors_at: Path, lag: int) -> tuple[Array, Array, Array, Array]:
    """Dates, tickers, returns and lagged factors, on the days that have them all."""
    with np.load(returns_at / "returns.npz") as returns, np.load(factors_at / "factors.npz") as f:
        dates, of_returns, of_factors = np.intersect1d(
            returns["dates"], f["dates"][lag:], return_indices=True
        )
        return dates, returns["names"], returns["values"][of_returns], f["values"][of_factors]


STUDY = PortfolioStudy
