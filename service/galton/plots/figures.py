"""Parts that several pictures share: histograms, and numbers in captions."""

import math

import numpy as np

from galton.engine.estimate import Estimate
from galton.engine.histogram import Histogram
from galton.engine.shapes import Floats
from galton.plots import marks
from galton.plots.charts import Axis
from galton.plots.marks import Layer

_HEIGHT_TITLES = {"density": "Density", "counts": "Count", "proportions": "Proportion"}
_MOST_BARS = 200


def number(value: float, std_error: float = math.nan) -> str:
    """Four digits, or as many more as it takes to reach the second digit of the standard error."""
    if not math.isfinite(value):
        return "undefined" if math.isnan(value) else "unbounded"
    needed = math.ceil(math.log10(abs(value)) - math.log10(std_error)) + 2 if value and 0 < std_error < math.inf else 0
    whole_digits = len(f"{abs(value):.0f}") if abs(value) < 1e9 else 0
    return f"{value:.{min(15, max(4, needed, whole_digits))}g}"


def with_interval(one: Estimate) -> str:
    value, low, high = (number(part, one.std_error) for part in (one.estimate, one.conf_low, one.conf_high))
    return value if math.isnan(one.conf_low) and math.isnan(one.conf_high) else f"{value} ({low} to {high})"


def drawable(histogram: Histogram) -> Histogram:
    """With neighbouring bins merged, if there are too many to see."""
    step = math.ceil(histogram.counts.size / _MOST_BARS)
    starts = np.arange(0, histogram.counts.size, step)
    edges = np.append(histogram.edges[starts], histogram.edges[-1])
    return histogram if step == 1 else Histogram.from_counts(edges, np.add.reduceat(histogram.counts, starts))


def histogram_bars(histogram: Histogram, scale: str, series: str) -> Layer:
    shown = drawable(histogram)
    return marks.bars(shown.edges[:-1], shown.edges[1:], getattr(shown, scale), series)


def height_axis(scale: str) -> Axis:
    return Axis(_HEIGHT_TITLES[scale], zero=True)


def per_density(histogram: Histogram, scale: str) -> float:
    """What turns a density into the height of a bar."""
    width = float(np.median(np.diff(drawable(histogram).edges)))
    return {"density": 1.0, "proportions": width, "counts": width * float(histogram.counts.sum())}[scale]


def across(low: float, high: float, count: int = 200, log: bool = False) -> Floats:
    if log:
        return np.geomspace(low, high, count)
    shares = np.linspace(0, 1, count)
    return low * (1 - shares) + high * shares


def wants_log(values: Floats) -> bool:
    """Whether positive values crowd one end of a plain axis, as a dilution series does."""
    if not values.size or (low := values.min()) <= 0:
        return False
    return bool(values.max() > 100 * low and np.median(values[marks.evenly(values.size, 1000)]) < values.max() / 10)
