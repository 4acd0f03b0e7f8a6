"""Derivatives are checked numerically, losses against SciPy's densities, and separation against a linear program."""

import numpy as np
import pytest
from scipy import optimize, special, stats

from galton.engine.regression.glm.cone import Cone
from galton.engine.regression.glm.likelihoods import Binomial, Counts, Gamma
from galton.engine.regression.glm.links import LINKS
from tests.support import close

MEANS, COUNTS = np.array([0.03, 0.3, 0.7, 0.96]), np.array([0.0, 2, 5, 1])
DENSITIES = [
    (Binomial(), np.array([0.0, 1, 1, 0]), 1.0, stats.bernoulli.logpmf),
    (Binomial(), COUNTS, np.full(4, 5.0), lambda y, mean: stats.binom.logpmf(y, 5, mean / 5)),
    (Counts(), COUNTS, 1.0, stats.poisson.logpmf),
    (Counts(2.5), COUNTS, 1.0, lambda y, mean: stats.nbinom.logpmf(y, 2.5, 2.5 / (2.5 + mean))),
    (Gamma(), COUNTS + 0.1, 1.0, lambda y, mean: stats.expon.logpdf(y, scale=mean)),
]


@pytest.mark.parametrize(
    ("likelihood", "y", "trials", "density", "name"), [(*one, name) for one in DENSITIES for name in one[0].links]
)
def test_losses_and_their_derivatives(likelihood, y, trials, density, name):
    link, step = LINKS[name], 1e-6
    predictor = link.predictor(MEANS)
    here, up, down = (likelihood.terms(link, predictor + move, y, trials) for move in (0, step, -step))
    assert link.mean(predictor) == close(MEANS)
    assert here.loss == close(density(y, y) - density(y, trials * MEANS), 1e-10)
    assert likelihood.saturated(y, trials) == pytest.approx(density(y, y).sum())
    assert here.score == close((down.loss - up.loss) / (2 * step), 1e-6)
    assert here.curvature == pytest.approx((down.score - up.score) / (2 * step), rel=1e-6, abs=1e-8)
    slope = (link.mean(predictor + step) - link.mean(predictor - step)) / (2 * step)
    assert here.information == close(trials * slope**2 / likelihood.variance(MEANS), 1e-6)


@pytest.mark.parametrize(
    ("name", "law"), [("logit", stats.logistic), ("probit", stats.norm), ("cloglog", stats.gumbel_l)]
)
def test_links_keep_their_digits_in_both_tails(name, law):
    predictor = np.array([-500, -30, -8, 3, 6, 30, 500.0])
    for found, expected in ((LINKS[name].log_mean, law.logcdf), (LINKS[name].log_complement, law.logsf)):
        assert np.isfinite(found(predictor)).all()
        assert found(predictor).value == pytest.approx(expected(predictor), rel=1e-11, abs=1e-15)


def test_the_cone_agrees_with_a_linear_program():
    rng, verdicts = np.random.default_rng(0), []
    for trial in range(250):
        n, p = rng.integers(12, 40), rng.integers(1, 6)
        x = np.column_stack([np.ones(n), rng.integers(-2, 3, (n, p))])
        effect = x[:, 1:] @ rng.integers(-2, 3, p)
        if trial % 3:
            sides = 2.0 * rng.binomial(1, special.expit(effect * rng.choice([0.5, 2, 50]))) - 1
        else:
            sides = -1.0 * (rng.poisson(np.exp(3 * np.minimum(effect, 0))) == 0)
        signed, still = x * sides[:, None], x[sides == 0]
        best = optimize.linprog(-signed.sum(0), -signed, np.zeros(n), still, np.zeros(len(still)), bounds=(-1, 1))
        verdicts.append(-best.fun > 1e-7)
        rounded = (0.3 * x + 0.7) - 0.7  # ties now hold only to rounding
        assert (Cone(rounded.T, sides, 1e-12).direction() is not None) == verdicts[-1]
    assert 50 < sum(verdicts) < 200
