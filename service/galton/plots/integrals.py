"""Pictures of an integral, and of how estimates close in on their answer."""

import numpy as np

from galton.engine.montecarlo.convergence import Convergence
from galton.engine.montecarlo.driver import Goal
from galton.engine.montecarlo.integration.answer import Integral
from galton.engine.montecarlo.integration.darts import Darts
from galton.engine.montecarlo.integration.integrand import Integrand
from galton.engine.shapes import Floats
from galton.plots import marks
from galton.plots.catalogue import Choices, picture
from galton.plots.charts import COLOURS, PALE, Axis, Chart
from galton.plots.experiments import MOST_DARTS
from galton.plots.figures import across, with_interval
from galton.plots.marks import Layer

_DISTANCES = np.geomspace(1e-12, 1e12, 2000)
_NEGLIGIBLE = 1e-3


@picture("darts")
def integral(result: Integral, choices: Choices) -> Chart:
    integrand, run = result.plan.integrand, result.plan.run
    title = f"Integral of {integrand.text}"
    subtitle = f"{with_interval(result.integral)} by {result.method}, from {result.n:,} points"
    if integrand.dimensions > 1:
        return Chart(title, Axis("Points", log=True), Axis("Estimate"), _running(result, choices.confidence), subtitle)
    x = _places(integrand)
    y = integrand(x[None, :])
    layers = [marks.band(x, 0, y, "area", 0.3)]
    if isinstance(run, Darts):
        places, heights, curve = next(run.throw(result.seed, range(min(result.n, MOST_DARTS))))
        above, below = (heights >= 0) & (heights < curve), (curve <= heights) & (heights < 0)
        kinds = {"hit": above, "hit below the axis": below, "miss": ~(above | below)}
        layers = [
            marks.points(places[0, chosen], heights[chosen], kind, shape).coloured(colour)
            for (kind, chosen), shape, colour in zip(
                kinds.items(), marks.SHAPES, (*COLOURS[:2], "#b8bfc6"), strict=False
            )
        ]
    return Chart(
        title, Axis(integrand.names[0]), Axis(integrand.text, zero=True), [*layers, marks.line(x, y)], subtitle
    )


def _places(integrand: Integrand) -> Floats:
    """Even steps over the part that matters, and finer ones where the area gathers."""
    low, high = integrand.low[0], integrand.high[0]
    if not integrand.is_bounded:
        origin = np.clip(0, low, high)
        x = np.clip(origin + np.concatenate([-_DISTANCES[::-1], _DISTANCES]), low, high)
        reach = np.interp([_NEGLIGIBLE, 1 - _NEGLIGIBLE], _area_so_far(integrand, x), x)
        low, high = np.where(np.isfinite([low, high]), [low, high], np.clip(reach, *np.percentile(x, [15, 85])))
    fine = across(low, high, 2**15)[1:-1]
    return np.union1d(fine[::200], np.interp(across(0, 1, 200), _area_so_far(integrand, fine), fine))


def _area_so_far(integrand: Integrand, x: Floats) -> Floats:
    areas = np.cumsum(np.nan_to_num(np.abs(integrand(x[None, :])) * np.gradient(x), posinf=0))
    return areas / areas[-1] if areas[-1] > 0 else across(0, 1, x.size)


def _running(result: Integral, confidence: float) -> list[Layer]:
    """Shorter runs from the same seed, and the run itself."""
    goals = [Goal(n, result.seed, confidence) for n in (2 ** np.arange(6, 19, 2)).tolist() if 2 * n <= result.n]
    outcomes = [(outcome.n, outcome.summary) for outcome in map(result.plan.run, goals)] + [(result.n, result.integral)]
    n, estimates, lows, highs = np.array([(n, one.estimate, one.conf_low, one.conf_high) for n, one in outcomes]).T
    return [
        marks.band(n, lows, highs, "interval"),
        marks.line(n, estimates, "estimate"),
        marks.points(n, estimates, "estimate"),
    ]


@picture("trials")
def trials(result: Convergence, choices: Choices) -> Chart:
    n = np.concatenate([np.full(size.estimates.size, size.n) for size in result.sizes])
    jitter = np.exp(np.random.default_rng(0).uniform(-0.12, 0.12, n.size))
    sizes, means, sds = np.array([(size.n, size.mean, size.sd) for size in result.sizes]).T
    layers = [
        marks.band(sizes, means - 2 * sds, means + 2 * sds, "mean ± 2 sd", 0.8).coloured(PALE),
        marks.points(n * jitter, np.concatenate([size.estimates for size in result.sizes]), "trials"),
        marks.level(np.nan if result.exact is None else result.exact, "exact"),
    ]
    return Chart(f"{result.trials:,} trials at each size", Axis("Draws", log=True), Axis("Estimate"), layers)
