"""The covariance of returns, and why it may be singular."""

import numpy as np

from optgap.arguments import Array

USE_SHRINKAGE = "set `shrinkage: ledoit_wolf` under portfolio"


def estimate_covariance(returns: Array, tickers: Array, shrinkage: str) -> Array:
    if shrinkage == "ledoit_wolf":
        from sklearn.covariance import ledoit_wolf

        return ledoit_wolf(returns)[0]
    covariance = np.atleast_2d(np.cov(returns, rowvar=False))
    eigenvalues = np.linalg.eigvalsh(covariance)
    if eigenvalues[0] <= 1e-12 * eigenvalues[-1]:
        refuse_redundant_stocks(returns, tickers)
        raise ValueError(
            f"the covariance is singular: over these {len(returns)} days, some of the "
            f"{len(tickers)} stocks are a mix of the others. Raise n, or {USE_SHRINKAGE}"
        )
    return covariance


def refuse_redundant_stocks(returns: Array, tickers: Array) -> None:
    """Name a stock that is there twice, or one whose price stands still."""
    seen: dict[bytes, str] = {}
    for ticker, column in zip(tickers, returns.T, strict=True):
        # Rounding lets a copy in another currency unit match, and adding 0 turns -0 into 0.
        twin = seen.setdefault((column.round(8) + 0.0).tobytes(), ticker)
        if not column.any():
            cause = f"the price of {ticker} never moves"
        elif twin != ticker:
            cause = f"{twin} and {ticker} have the same returns, so one stock is there twice"
        else:
            continue
        raise ValueError(
            f"the covariance is singular: {cause}. Leave {ticker} out, or {USE_SHRINKAGE}"
        )
