"""Pictures of a sample: alone, resampled, and beside the distributions fitted to it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from galton.engine.distributions.fitting.fit import DistributionFit
from galton.engine.distributions.fitting.likelihood import Likelihood
from galton.engine.distributions.fitting.rank import Ranking
from galton.engine.distributions.summarize import SampleSummary
from galton.engine.errors import Refusal
from galton.engine.estimate import Estimate
from galton.engine.histogram import Histogram, bin_edges
from galton.engine.montecarlo.bootstrap.inference import Bootstrap
from galton.plots import marks
from galton.plots.catalogue import Choices, picture
from galton.plots.charts import GREY, Axis, Chart
from galton.plots.distributions import cumulative, name_of, values_of
from galton.plots.figures import across, height_axis, histogram_bars, per_density, with_interval
from galton.plots.marks import Layer
from galton.plots.survival import empirical_cdf

Fitted = DistributionFit | Ranking

_MOST_FITS = 4


def _with_estimate(name: str, histogram: Histogram, scale: str, what: str, estimate: Estimate, series: str) -> Chart:
    layers = [
        histogram_bars(histogram, scale, series),
        marks.upright(estimate.estimate, what, solid=True),
        marks.upright([estimate.conf_low, estimate.conf_high], "its interval").coloured(GREY),
    ]
    subtitle = f"{int(histogram.counts.sum()):,} {series}; {what} {with_interval(estimate)}"
    return Chart(name, Axis(name), height_axis(scale), layers, subtitle)


@picture("histogram")
def summary(result: SampleSummary, choices: Choices) -> Chart:
    return _with_estimate(result.column, result.histogram, choices.scale, "mean", result.mean, "values")


@picture("histogram")
def resamples(result: Bootstrap, choices: Choices) -> Chart:
    return _with_estimate(result.label, result.histogram, choices.scale, "estimate", result.statistic, "resamples")


def _fits(result: Fitted) -> Sequence[DistributionFit]:
    return result.fits[:_MOST_FITS] if isinstance(result, Ranking) else [result]


def _chart(fits: Sequence[DistributionFit], x: Axis, y: Axis, layers: list[Layer]) -> Chart:
    best = fits[0]
    title = f"{best.column}: {name_of(best.law)}" if len(fits) == 1 else f"{best.column}: the {len(fits)} best fits"
    has_ranges = best.n_censored > best.sample.above.n
    how = "ranges are drawn at their middles or limits" if has_ranges else "the data is its product-limit estimate"
    censored = f", {best.n_censored:,} censored; {how}" if best.n_censored else ""
    return Chart(title, x, y, layers, f"n = {best.n:,}{censored}")


@picture("density")
def density(result: Fitted, choices: Choices) -> Chart:
    fits = _fits(result)
    data, discrete = empirical_cdf(fits[0].sample), fits[0].law.discrete
    lower, upper = data.quantile(np.array([0.25, 0.75]) * data.shares[-1])
    reach = 12 * (upper - lower) or np.inf  # a heavy tail would leave one bar
    low, high = max(data.x[0], lower - reach), min(data.x[-1], upper + reach)
    edges = bin_edges(low, high, upper - lower, min(fits[0].n - fits[0].n_censored, 10**5) or 10, None, discrete)
    shares = np.diff(data.at(np.append(np.nextafter(edges[:-1], -np.inf), edges[-1])))
    histogram = Histogram(edges, np.rint(shares * fits[0].n).astype(np.int64), shares, shares / np.diff(edges))
    layers = [histogram_bars(histogram, choices.scale, "data")]
    unit = per_density(histogram, choices.scale) / (data.shares[-1] if choices.scale == "counts" else 1)
    for fit, shape in zip(fits, marks.SHAPES, strict=False):
        x, family = values_of(fit.law, edges[0], edges[-1]), fit.law.family.name
        layers.append(marks.line(x, fit.law.pdf(x) * unit, family))
        layers += [marks.points(x, fit.law.pdf(x) * unit, family, shape)] if discrete and x.size < 40 else []
    tallest = layers[0].columns["y"].max()
    has_pole = any(np.nanmax(layer.columns["y"], initial=0) > 2 * tallest for layer in layers)
    y = replace(height_axis(choices.scale), limits=(0, 2 * tallest) if has_pole else None)
    return _chart(fits, Axis(fits[0].column, whole=discrete), y, layers)


@picture("qq")
def quantiles(result: Fitted, choices: Choices) -> Chart:
    fits = _fits(result)
    data = empirical_cdf(fits[0].sample)
    rows = marks.ranks_with_tails(data.x.size, 1000 // len(fits))
    middles = (data.shares + np.append(0, data.shares[:-1]))[rows] / 2
    layers = [
        marks.points(fit.law.quantile(middles), data.x[rows], fit.law.family.name, shape)
        for fit, shape in zip(fits, marks.SHAPES, strict=False)
    ]
    column, ends = fits[0].column, data.x[[0, -1]]
    return _chart(fits, Axis(f"Fitted quantile of {column}"), Axis(column), [*layers, marks.line(ends, ends)])


@picture("cdf")
def cdf(result: Fitted, choices: Choices) -> Chart:
    fits = _fits(result)
    data = empirical_cdf(fits[0].sample)
    rows, (low, high) = marks.ranks_with_tails(data.x.size, 400), data.x[[0, -1]]
    layers = [marks.steps(np.append(low, data.x[rows]), np.append(0, data.shares[rows]), "data")]
    layers += [cumulative(fit.law, low, high, fit.law.family.name) for fit in fits]
    if len(fits) == 1 and (inside := [one for one in fits[0].quantiles if low <= one.estimate <= high]):
        left, right, p = np.array([(one.conf_low, one.conf_high, one.p) for one in inside]).T
        layers.append(marks.spans(left, right, p, "intervals of quantiles"))
    return _chart(fits, Axis(fits[0].column), Axis("Probability of at most x", zero=True), layers)


@picture("likelihood")
def likelihood(result: Fitted, choices: Choices) -> list[Chart]:
    fit = _fits(result)[0]
    free = [place for place, one in enumerate(fit.coefficients) if 0 < one.conf_high - one.conf_low < np.inf]
    if not free:
        raise Refusal("No parameter has a finite interval over which to draw the likelihood.")
    return [_likelihood_along(fit, place) for place in free]


def _likelihood_along(fit: DistributionFit, place: int) -> Chart:
    """Along the ridge that the covariance points out, which is close to the profile."""
    one, family = fit.coefficients[place], fit.law.family
    margin = (one.conf_high - one.conf_low) / 4
    values = np.union1d(across(one.conf_low - margin, one.conf_high + margin, 80), [one.estimate])
    slopes = np.nan_to_num(fit.covariance[place] / fit.covariance[place, place], posinf=0, neginf=0)
    slope_of = dict(zip((other.term for other in fit.coefficients), slopes, strict=True)) | {one.term: 1}
    parameters = [
        best + slope_of.get(name, 0) * (values[:, None] - one.estimate)
        for name, best in zip(family.parameters, fit.law.parameters, strict=True)
    ]
    heights = np.where(
        np.ravel(family.admits(*parameters)), np.ravel(Likelihood(family, fit.sample, 1)(parameters)), np.nan
    )
    layers = [
        marks.line(values, heights, "log-likelihood"),
        marks.upright(one.estimate, "estimate", solid=True),
        marks.upright([one.conf_low, one.conf_high], "its interval").coloured(GREY),
    ]
    subtitle = "the other parameters follow by their covariance" if len(slope_of) > 1 else ""
    return Chart(
        f"Likelihood of the {family.name}'s {one.term}", Axis(one.term), Axis("Log-likelihood"), layers, subtitle
    )
