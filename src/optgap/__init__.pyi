from .losses.regularized_gap import RegularizedGap
from .losses.residual import Huber
from .predictor import LinearPredictor
from .problems.convex_program import ConvexProgram
from .problems.knapsack import FractionalKnapsack
from .problems.portfolio import Portfolio
from .problems.simplex import Simplex
from .scoring import gap_scorer

__all__ = [
    "ConvexProgram",
    "FractionalKnapsack",
    "Huber",
    "LinearPredictor",
    "Portfolio",
    "RegularizedGap",
    "Simplex",
    "gap_scorer",
]
