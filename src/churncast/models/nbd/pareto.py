"""Pareto/NBD (Schmittlein, Morrison and Colombo 1987).

The time at which a silent customer may have quit is integrated out by quadrature. Unlike the hypergeometric series,
that costs the same for any parameters, and its nodes give the derivatives too.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from churncast.core.arrays import Floats
from churncast.models.nbd.buying import Buying, Customers, Nbd, fit_positive, with_buying
from churncast.models.newton import Slopes, summed

NODES, WEIGHTS = np.polynomial.legendre.leggauss(24)
NEGLIGIBLE = 25.0  # the integral stops once the logarithm of its integrand has fallen by this much
ROWS_A_BLOCK = 384  # each has a value at every node


@dataclass(frozen=True)
class Pareto(Buying):
    """Lifetimes are exponential, with a rate that varies between customers as Gamma(shape s, rate beta)."""

    s: float
    beta: float

    def p_alive(self, repeats: Floats, last: Floats, age: Floats) -> Floats:
        chances = self.fates(repeats, last, age)[1]
        return (chances[-1] / chances.sum(axis=0)).astype(age.dtype)

    def silence(self, repeats: Floats, last: Floats, age: Floats, days: Floats) -> Floats:
        alive = self.p_alive(repeats, last, age)
        if_alive = [self.fates(repeats, age, age + ahead)[1].sum(axis=0) for ahead in np.atleast_2d(days)]
        return 1 - alive + alive * np.reshape(if_alive, np.broadcast(days, age).shape).astype(age.dtype)

    def purchases_if_alive(self, repeats: Floats, age: Floats, days: float) -> Floats:
        ageing, power = np.log1p(days / (self.beta + age)), 1 - self.s
        lifetime = (self.beta + age) * (np.expm1(power * ageing) / power if power else ageing)
        return (self.r + repeats) / (self.alpha + age) * lifetime

    def fates(self, repeats: Floats, start: Floats, stop: Floats) -> tuple[Floats, Floats]:
        """The ways in which a customer alive at `start` makes no purchase until `stop`, as ways × customers.

        Gives the time at which buying ends in each and its chance. In all but the last, the customer quits then.
        """
        shape, start = self.r + repeats.astype(np.float64), start.astype(np.float64)
        near, buying, living = min(self.alpha, self.beta) + start, self.alpha + start, self.beta + start
        reach = np.minimum(stop - start, self._reach(shape, buying, living))
        half = np.log1p(reach / near) / 2  # nodes are spread over ln(near + wait), in which the integrand is smooth
        wait = np.vstack([near * np.expm1(half * (1 + NODES[:, None])), stop - start])
        chances = np.exp(-shape * np.log1p(wait / buying) - self.s * np.log1p(wait / living))
        chances[:-1] *= self.s * half * WEIGHTS[:, None] * (near + wait[:-1]) / (living + wait[:-1])
        return start + wait, chances

    def _reach(self, shape: Floats, buying: Floats, living: Floats) -> Floats:
        """A wait by which either factor of the integrand has made the rest negligible."""
        by_buying = buying * np.expm1(np.minimum(NEGLIGIBLE / shape, NEGLIGIBLE))
        return np.minimum(by_buying, living * np.expm1(min(NEGLIGIBLE / self.s, NEGLIGIBLE)))


def likelihood(customers: Customers, point: Floats) -> Slopes:
    """In (r, alpha, s, beta)."""
    r, alpha, s, beta = point
    histories = summed(partial(_by_fate, Pareto(*point), customers), len(customers.age), ROWS_A_BLOCK)
    value, gradient, hessian = with_buying(histories, customers, r, alpha)
    everyone = customers.weight.sum()
    gradient[2:] += everyone * np.log(beta), everyone * s / beta
    hessian[2:, 2:] += [[0, everyone / beta], [everyone / beta, -everyone * s / beta**2]]
    return value + everyone * s * np.log(beta), gradient, hessian


def _by_fate(model: Pareto, customers: Customers, rows: slice) -> Slopes:
    """The part that is a sum over fates, whose Hessian is their mean one plus the covariance of their slopes."""
    repeats, last, age, weight = customers.rows(rows)
    time, chances = model.fates(repeats, last, age)
    total, shape, quits = chances.sum(axis=0), model.r + repeats, np.append(np.ones(len(NODES)), 0)[:, None]
    value = weight @ (np.log(total) - shape * np.log(model.alpha + last) - model.s * np.log(model.beta + last))

    buying, living, share = 1 / (model.alpha + time), 1 / (model.beta + time), chances * (weight / total)
    slopes = np.stack([np.log(buying), -shape * buying, np.log(living) + quits / model.s, -(model.s + quits) * living])
    shared = slopes * share
    means = shared.sum(axis=1)
    hessian = shared.reshape(4, -1) @ slopes.reshape(4, -1).T - (means / weight) @ means.T
    by_alpha, by_beta = -np.vdot(share, buying), -np.vdot(share, living)
    hessian[:2, :2] += [[0, by_alpha], [by_alpha, -np.vdot(shared[1], buying)]]
    hessian[2:, 2:] += [[-share[:-1].sum() / model.s**2, by_beta], [by_beta, -np.vdot(shared[3], living)]]
    return value, means.sum(axis=1), hessian


def fit_pareto(repeats: Floats, last: Floats, age: Floats) -> Pareto:
    customers = Customers.of(repeats, last, age)
    lifetime = 1 + float(customers.weight @ customers.last) / max(len(last), 1)
    return Pareto(*fit_positive(partial(likelihood, customers), (1.0, customers.usual_gap(), 1.0, lifetime)))


@dataclass(frozen=True)
class ParetoNbd(Nbd):
    def estimate(self, repeats: Floats, last: Floats, age: Floats) -> Buying:
        return fit_pareto(repeats, last, age)
