"""Pictures of a stated distribution, and of draws from it."""

import numpy as np

from galton.engine.distributions.distribution import Distribution
from galton.engine.distributions.evaluate import Evaluation
from galton.engine.distributions.sample import Draws
from galton.engine.shapes import Floats
from galton.plots import marks
from galton.plots.catalogue import Choices, picture
from galton.plots.charts import Axis, Chart
from galton.plots.figures import across, height_axis, histogram_bars, number, per_density
from galton.plots.marks import Layer

_MOST_ATOMS = 200
_TAIL = np.array([0.001])
_QUARTER = np.array([0.25])


def name_of(law: Distribution) -> str:
    spec = law.spec()
    parameters = ", ".join(f"{name} {number(float(value))}" for name, value in (spec.parameters or {}).items())
    return spec.family + (f" ({parameters})" if parameters else "") + (", truncated" if spec.truncate else "")


def bulk(law: Distribution) -> tuple[float, float]:
    """The range worth seeing: the support where that is near, and never a heavy tail's whole length."""
    low, high = law.quantile(_TAIL)[0], law.upper_quantile(_TAIL)[0]
    lower, upper = law.quantile(_QUARTER)[0], law.upper_quantile(_QUARTER)[0]
    if upper > lower and law.spec().components is None:
        low, high = max(low, lower - 8 * (upper - lower)), min(high, upper + 8 * (upper - lower))
    first, last = law.support
    near = (high - low) / 3 if high > low else 1
    return (first if low - first <= near else low, last if last - high <= near else high)


def values_of(law: Distribution, low: float, high: float) -> Floats:
    """Where to work out its functions."""
    if law.on_whole_numbers:
        return np.unique(across(np.ceil(low), np.floor(high), _MOST_ATOMS).round())
    if (atoms := law.atoms(10**7)) is not None:
        inside = atoms[(low <= atoms) & (atoms <= high)]
        return inside[marks.evenly(inside.size, 2 * _MOST_ATOMS)]
    by_share = law.quantile(across(0.005, 0.995, 100))  # so that no narrow peak falls between them
    return np.union1d(across(low, high), by_share[(low < by_share) & (by_share < high)])


def cumulative(law: Distribution, low: float, high: float, series: str) -> Layer:
    x = values_of(law, low, high)
    return (marks.steps if law.discrete else marks.line)(x, law.cdf(x), series)


def _masses(law: Distribution, x: Floats, series: str, half_width: float) -> Layer:
    return marks.bars(x - half_width, x + half_width, law.pdf(x), series)


@picture("density")
def density(result: Evaluation, choices: Choices) -> Chart:
    law, (low, high) = result.law, bulk(result.law)
    x = values_of(law, low, high)
    start, end = result.between.ends if result.between else (np.nan, np.nan)
    shaded = f"probability {number(result.probability or 0)}"
    if law.discrete:
        inside, gap = (start <= x) & (x <= end), np.diff(x).min() if x.size > 1 else 1
        half_width = max(0.45 * gap, (high - low) / 800)
        layers = [_masses(law, x[~inside], "mass", half_width), _masses(law, x[inside], shaded, half_width)]
    else:
        between = values_of(law, max(start, low), min(end, high)) if start < high and end > low else x[:0]
        layers = [marks.line(x, law.pdf(x), "density"), marks.band(between, 0, law.pdf(between), shaded, 0.4)]
    return Chart(
        name_of(law),
        Axis("x", whole=law.on_whole_numbers),
        Axis("Probability" if law.discrete else "Density", zero=True),
        layers,
        f"mean {number(result.mean)}, sd {number(result.sd)}, median {number(result.median)}",
    )


@picture("cdf")
def cdf(result: Evaluation, choices: Choices) -> Chart:
    law, (low, high) = result.law, bulk(result.law)
    asked = np.empty(0) if result.x is None else result.x[marks.evenly(result.x.size, 500)]
    asked = asked[(low <= asked) & (asked <= high)]
    layers = [cumulative(law, low, high, "cdf"), marks.points(asked, law.cdf(asked), "at x")]
    y = Axis("Probability of at most x", limits=(0, 1))
    return Chart(name_of(law), Axis("x", whole=law.on_whole_numbers), y, layers)


@picture("histogram")
def draws(result: Draws, choices: Choices) -> Chart:
    histogram, scale = result.histogram, choices.scale
    centres = histogram.edges[:-1] + np.diff(histogram.edges) / 2
    ideal = result.ideal_density * per_density(histogram, scale)
    mark = marks.points if result.law.discrete else marks.line
    layers = [histogram_bars(histogram, scale, "draws"), mark(centres, ideal, "ideal")]
    x = Axis("x", whole=result.law.on_whole_numbers)
    return Chart(f"{result.n:,} draws", x, height_axis(scale), layers, name_of(result.law))
