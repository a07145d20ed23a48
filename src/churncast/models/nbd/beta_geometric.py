"""BG/NBD (Fader, Hardie and Lee 2005) and MBG/NBD (Batislam, Denizel and Filiztekin 2007)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from churncast.core.arrays import Floats, sigmoid
from churncast.core.parallel import kernel
from churncast.models.nbd.buying import Buying, Customers, Nbd, fit_positive, rising_product, with_buying
from churncast.models.newton import Slopes, summed

SURE = 60.0  # log odds beyond which nothing changes; far enough from the ends of float32


@dataclass(frozen=True)
class BetaGeometric(Buying):
    """After a purchase a customer quits with a chance that varies between customers as Beta(a, b)."""

    a: float
    b: float
    modified: bool  # whether they can quit after the first purchase too

    def p_alive(self, repeats: Floats, last: Floats, age: Floats) -> Floats:
        return 1 / (1 + self._odds_gone(repeats, last, age))

    def silence(self, repeats: Floats, last: Floats, age: Floats, days: Floats) -> Floats:
        odds = self._odds_gone(repeats, last, age)
        if_alive = np.exp(np.maximum(np.log1p(days / (self.alpha + age)) * -(self.r + repeats), -SURE))
        return (odds + if_alive) / (odds + 1)

    def purchases_if_alive(self, repeats: Floats, age: Floats, days: float) -> Floats:
        share = days / (self.alpha + age + days)
        return _expected_purchases(self.r + repeats, share, self.a, self.b + self.modified + repeats)

    def _odds_gone(self, repeats: Floats, last: Floats, age: Floats) -> Floats:
        could_quit, stayed = _stays(repeats, self.modified)
        waning = (self.r + repeats) * np.log1p((age - last) / (self.alpha + last))
        return could_quit * self.a / (self.b + stayed) * np.exp(np.minimum(waning, SURE))


def _stays(repeats: Floats, modified: bool) -> tuple[Floats, Floats]:
    """1 for customers who have had a chance to quit, and how many such chances they are known to have let pass."""
    chances = repeats + int(modified)
    return np.minimum(chances, 1), np.maximum(chances - 1, 0)


def likelihood(customers: Customers, modified: bool, point: Floats) -> Slopes:
    """In (r, alpha, a, b)."""
    r, alpha, a, b = point
    histories = summed(partial(_by_customer, customers, modified, point), len(customers.age))
    value, gradient, hessian = with_buying(histories, customers, r, alpha)
    chances = np.append(customers.weight.sum(), customers.beyond) if modified else customers.beyond
    kept, faced = rising_product(b, chances), rising_product(a + b, chances)  # their ratio: never having quit
    gradient[2:] += -faced[1], kept[1] - faced[1]
    hessian[2:, 2:] += np.diag([0, kept[2]]) - faced[2]
    return value + kept[0] - faced[0], gradient, hessian


def _by_customer(customers: Customers, modified: bool, point: Floats, rows: slice) -> Slopes:
    """ln(1 + the odds of being gone) − (r + repeats) ln(alpha + age)."""
    (r, alpha, a, b), (repeats, last, age, weight) = point, customers.rows(rows)
    shape, near, far, exposure = r + repeats, 1 / (alpha + last), 1 / (alpha + age), np.log(alpha + age)
    could_quit, stayed = _stays(repeats, modified)
    waning, fickle = exposure + np.log(near), 1 / (b + stayed)
    log_odds = np.where(could_quit, np.log(a * fickle) + shape * waning, -SURE)
    odds_slopes = np.stack([waning, shape * (far - near), np.full_like(far, 1 / a), -fickle])
    gone = sigmoid(log_odds)
    left, alive = weight * gone, weight * (1 - gone)

    softplus = np.maximum(log_odds, 0) - np.log(np.maximum(gone, 1 - gone))
    gradient = odds_slopes @ left - [weight @ exposure, weight @ (shape * far), 0, 0]
    hessian = (odds_slopes * (alive * gone)) @ odds_slopes.T
    mixed = -alive @ far - left @ near
    hessian[:2, :2] += [[0, mixed], [mixed, alive @ (shape * far**2) + left @ (shape * near**2)]]
    hessian[2:, 2:] += np.diag([-left.sum() / a**2, left @ fickle**2])
    return weight @ (softplus - shape * exposure), gradient, hessian


def fit_mbg(repeats: Floats, last: Floats, age: Floats, *, modified: bool = True) -> BetaGeometric:
    """MBG/NBD, or BG/NBD if not `modified`."""
    customers = Customers.of(repeats, last, age)
    start = 1.0, customers.usual_gap(), 1.0, 1 + customers.beyond.sum() / max(len(repeats), 1)
    r, alpha, a, b = fit_positive(partial(likelihood, customers, modified), start)
    return BetaGeometric(r, alpha, a, b, modified)


@kernel
def _expected_purchases(shape: Floats, share: Floats, a: float, b: Floats) -> Floats:
    """Averages, over the negative binomial number n that there is time for, how many of n are made before quitting.

    Every term is positive, so unlike the hypergeometric form this holds for a = 1 and for thousands of purchases.
    """
    expected = np.empty_like(share)
    for i in range(len(share)):
        n, mass, total, staying, made, purchases = 0.0, 1.0, 1.0, 1.0, 0.0, 0.0
        while mass > 1e-7 * (1 - share[i]) * total:
            mass *= share[i] * (shape[i] + n) / (n + 1)
            made += staying
            staying *= (b[i] + n) / (a + b[i] + n)
            n, total, purchases = n + 1, total + mass, purchases + mass * made
            if total > 1e200:
                mass, total, purchases = mass / total, 1.0, purchases / total
        expected[i] = purchases / total
    return expected


@dataclass(frozen=True)
class MbgNbd(Nbd):
    def estimate(self, repeats: Floats, last: Floats, age: Floats) -> Buying:
        return fit_mbg(repeats, last, age)


@dataclass(frozen=True)
class BgNbd(Nbd):
    def estimate(self, repeats: Floats, last: Floats, age: Floats) -> Buying:
        return fit_mbg(repeats, last, age, modified=False)
