"""From closing prices to one-day returns of stocks with a full history. No gap is ever filled."""

import itertools

import numpy as np
import pandas as pd

from optgap.data.market.quality import Finding


def daily_returns(
    closes: pd.DataFrame,
    factor_days: pd.DatetimeIndex,
    *,
    start: str | None = None,
    end: str | None = None,
) -> tuple[pd.DataFrame, list[Finding]]:
    """Returns in percent on days that have factors, and what was dropped on the way.

    The range includes both of its ends. One that is not given is set by the days that at least
    half of the stocks reach, so that a single long history does not drop all the others.
    """
    in_range = closes.loc[slice(start, end)].dropna(how="all")
    if in_range.empty:
        raise ValueError(f"no prices lie between start and end: they run {_span(closes.index)}")
    unpriced = closes.columns[in_range.isna().all()]
    findings = [Finding("stock dropped", one, detail="no prices in the range") for one in unpriced]
    closes = in_range.drop(columns=unpriced)

    priced = closes.notna()
    listed = (priced.cummax() & priced[::-1].cummax()[::-1]).sum(axis=1)
    reached = closes.index[listed >= min(closes.shape[1] / 2, listed.max())]
    first, last = closes.index[0] if start else reached[0], closes.index[-1] if end else reached[-1]
    # A day that most stocks lack is a fault of the day, and no reason to drop those stocks.
    open_days = closes.index[2 * priced.sum(axis=1) >= listed]
    open_days = open_days[(first <= open_days) & (open_days <= last)]
    trading_days = open_days.intersection(factor_days)
    if trading_days.empty:
        raise ValueError(
            f"the prices run {_span(closes.index)} and the factors {_span(factor_days)}, so they "
            "share no trading day. Set prices.start and prices.end, or choose other factors"
        )

    flawed = _flawed_stocks(closes.loc[trading_days])
    findings += flawed
    kept = closes.drop(columns=[finding.ticker for finding in flawed])
    if kept.columns.empty:
        raise ValueError(
            f"no stock has a full history {_span(trading_days)}: {flawed[0].ticker}, for one, has "
            f"{flawed[0].detail}. Narrow the range with prices.start and prices.end"
        )

    # On a calendar of every day that either side knows, a return across a gap comes out missing.
    calendar = open_days.union(factor_days[(first <= factor_days) & (factor_days <= last)])
    kept = kept.where(kept > 0).reindex(open_days).reindex(calendar)
    returns = (100 * kept.pct_change()).loc[trading_days].dropna()
    if returns.empty:
        raise ValueError(
            "no two trading days in a row have prices, so there is no daily return. "
            "Weekly and monthly prices cannot be matched with daily factors"
        )

    days = closes.index.union(calendar)
    reasons = {
        "": days.isin(returns.index) | (days == calendar[0]),
        "outside the period that half of the stocks cover": (days < first) | (days > last),
        "no factors": ~days.isin(factor_days),
        "most stocks have no price": ~days.isin(open_days),
    }
    why = np.select([*reasons.values()], [*reasons], "no price on the trading day before")
    size = f"{returns.shape[1]:,} stocks and {len(returns):,} days of returns"
    summary = Finding("kept", "", _day(returns.index[0]), _day(returns.index[-1]), size)
    return returns, [summary, *findings, *_dropped_days(days, why.tolist())]


def _flawed_stocks(closes: pd.DataFrame) -> list[Finding]:
    findings = []
    for ticker in closes.columns[~(closes > 0).all()]:
        prices = closes[ticker]
        missing = prices.isna()
        days = prices.index[missing if missing.any() else prices <= 0]
        flaw = "no price" if missing.any() else "a price at or below zero"
        detail = f"{flaw} on {len(days):,} of {len(prices):,} trading days"
        findings.append(Finding("stock dropped", ticker, _day(days[0]), _day(days[-1]), detail))
    return findings


def _dropped_days(days: pd.Index, reasons: list[str]) -> list[Finding]:
    """One finding for each run of days with the same reason."""
    findings = []
    for reason, pairs in itertools.groupby(zip(days, reasons, strict=True), lambda pair: pair[1]):
        run = [day for day, _ in pairs]
        if reason:
            detail = f"{reason} ({len(run):,} days)" if len(run) > 1 else reason
            findings.append(Finding("days dropped", "", _day(run[0]), _day(run[-1]), detail))
    return findings


def _day(day: pd.Timestamp) -> str:
    return day.date().isoformat()


def _span(days: pd.Index) -> str:
    return f"from {_day(days[0])} to {_day(days[-1])}"
