"""Train on a loss that has a `MaxForm`: which routes to try, and in which order."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from optgap.solvers import closed_form
from optgap.solvers.certificate import Fit
from optgap.solvers.design import SampleDesign
from optgap.solvers.training import Route, Training, first_answer


def fit_convex(training: Training) -> Fit:
    by_column = training.loss.separable and isinstance(training.design, SampleDesign)
    if not by_column or not closed_form.obstacle(training):
        return _fit(training)
    # Each cost has its own weights and its own term of the loss.
    parts = [_fit(replace(training, costs=column[:, None])) for column in training.costs.T]
    certificates = [part.certificate for part in parts]
    hardest = max(
        certificates,
        key=lambda c: (c.status != "optimal", c.fallback is not None, c.solver != closed_form.NAME),
    )
    return Fit(
        np.vstack([part.coef for part in parts]),
        np.concatenate([part.intercept for part in parts]),
        replace(
            hardest,
            objective=sum(certificate.objective for certificate in certificates),
            bound=sum(certificate.bound for certificate in certificates),
        ),
    )


def _fit(training: Training) -> Fit:
    form, zero = training.form, 0 * training.guess
    if not zero.size:
        return training.fit(
            zero, training.zero_loss, training.zero_loss, "optimal", closed_form.NAME
        )
    # A quadratic objective is slow to decide, and its zero predictor is seldom perfect.
    if form.hessian is None or not training.costs.any():
        rounding = 1e-14 * training.design.mean(np.abs(form.linear * form.anchor))
        if training.zero_loss <= rounding and (loss := training.objective(zero)) <= rounding:
            return training.fit(zero, loss, 0.0, "optimal", closed_form.NAME)
    return first_answer(training, _routes(training))


def _routes(training: Training) -> Iterator[Route]:
    """Each is imported only when its turn comes, since least squares needs none of the others."""
    yield closed_form
    if training.controls.solver == "auto":
        from optgap.solvers import interior_point, newton

        yield from (newton, interior_point)
    from optgap.solvers import dual_program

    yield dual_program
