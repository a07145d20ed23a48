"""Six distributions of a wait, each at scale 1 and as a function of w = ln(wait).

`shape` is unbounded: the logarithm of the usual parameter, or for the exponential-logarithmic the log odds of p.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, gammaincc, gammaln, log_expit, log_ndtr

from churncast.core.arrays import Floats

Curve = Callable[[Floats, float], Floats]

TINY = 1e-300


class Family(NamedTuple):
    log_survival: Curve
    log_density: Curve  # of w; subtract ln(wait) for the density of the wait
    shape_name: str = ""  # none if the family has no shape
    usual_shape: Callable[[float], float] = np.exp


def _exponential_survival(w: Floats, shape: float) -> Floats:
    return -np.exp(w)


def _exponential_density(w: Floats, shape: float) -> Floats:
    return w - np.exp(w)


def _normal_density(z: Floats, shape: float) -> Floats:
    return -(z**2 + np.log(2 * np.pi)) / 2


def _logistic_density(z: Floats, shape: float) -> Floats:
    return z + 2 * log_expit(-z)


def _stretched(log_survival: Curve, log_density: Curve, shape_name: str, power: int) -> Family:
    """The family in which w × (its shape parameter)^power has the given distribution."""
    return Family(
        lambda w, shape: log_survival(w * np.exp(power * shape), 0),
        lambda w, shape: log_density(w * np.exp(power * shape), 0) + power * shape,
        shape_name,
    )


def _gamma_density(w: Floats, shape: float) -> Floats:
    return np.exp(shape) * w - np.exp(w) - gammaln(np.exp(shape))


def _gamma_survival(w: Floats, shape: float) -> Floats:
    """Where Q underflows, the hazard of w has all but reached exp(w)."""
    survival = gammaincc(np.exp(shape), np.exp(w))
    return np.where(survival > TINY, np.log(np.maximum(survival, TINY)), _gamma_density(w, shape) - w)


def _exp_log_survival(w: Floats, shape: float) -> Floats:
    log_u = log_expit(-shape) - np.exp(w)
    u = np.maximum(np.exp(log_u), TINY)
    return log_u + np.log(np.log1p(-u) / (u * log_expit(shape)))


def _exp_log_density(w: Floats, shape: float) -> Floats:
    log_u = log_expit(-shape) - np.exp(w)
    return w + log_u - np.log(np.expm1(log_u) * log_expit(shape))


FAMILIES = {
    "exponential": Family(_exponential_survival, _exponential_density),
    "weibull": _stretched(_exponential_survival, _exponential_density, "k", 1),
    "lognormal": _stretched(lambda z, _: log_ndtr(-z), _normal_density, "s", -1),
    "loglogistic": _stretched(lambda z, _: log_expit(-z), _logistic_density, "k", 1),
    "gamma": Family(_gamma_survival, _gamma_density, "k"),
    "exp-logarithmic": Family(_exp_log_survival, _exp_log_density, "p", expit),
}
