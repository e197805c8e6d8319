from .losses.regularized_gap import RegularizedGap
from .losses.residual import Huber
from .predictor import LinearPredictor
from .problems.convex_program import ConvexProgram
from .problems.knapsack import FractionalKnapsack
from .problems.portfolio import Portfolio
from .problems.simplex import Simplex

__all__ = [
    "ConvexProgram",
    "FractionalKnapsack",
    "Huber",
    "LinearPredictor",
    "Portfolio",
    "RegularizedGap",
    "Simplex",
]
