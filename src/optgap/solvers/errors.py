"""How a solver fails."""


class SolverError(RuntimeError):
    """No certified fit could be had. The message says why."""
