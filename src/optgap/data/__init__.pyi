from .readers.factors import read_factors
from .readers.prices import read_prices

__all__ = ["read_factors", "read_prices"]
