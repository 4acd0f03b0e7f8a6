"""Pictures of a simulation's outputs, and of what drives them."""

import numpy as np

from galton.engine.errors import Refusal
from galton.engine.estimate import Estimate
from galton.engine.histogram import Histogram, bin_edges
from galton.engine.montecarlo.simulation.outputs import OutputSummary
from galton.engine.montecarlo.simulation.sensitivity import Sensitivity
from galton.engine.montecarlo.simulation.simulate import Simulation
from galton.plots import marks
from galton.plots.catalogue import Choices, picture
from galton.plots.charts import GREY, Axis, Chart
from galton.plots.figures import height_axis, histogram_bars, number, with_interval
from galton.plots.rankings import Entry, Ranking

_TAIL = 0.005
_LEAST_SHARE_OF_AXIS = 0.1


def _subtitle(output: OutputSummary, n: int) -> str:
    return f"{n:,} draws; " + ("no mean" if np.isnan(output.mean.estimate) else f"mean {with_interval(output.mean)}")


def _bulk(output: OutputSummary, n: int) -> tuple[float, float]:
    """All the draws, unless a long tail would squeeze the rest into a corner."""
    low, high = output.ranking.at((np.array([_TAIL, 1 - _TAIL]) * n).astype(np.int64))
    squeezed = 0 < high - low < _LEAST_SHARE_OF_AXIS * (output.max - output.min)
    return (low, high) if squeezed else (output.min, output.max)


@picture("histogram")
def histograms(result: Simulation, choices: Choices) -> list[Chart]:
    return [_histogram(name, output, result.n, choices) for name, output in choices.outputs(result.outputs)]


def _histogram(name: str, output: OutputSummary, n: int, choices: Choices) -> Chart:
    histogram, subtitle, (low, high) = output.histogram, _subtitle(output, n), _bulk(output, n)
    if (low, high) != (output.min, output.max):
        edges = bin_edges(low, high, (high - low) / 8, min(n, 10**4), None, output.ranking.whole)
        counts = np.diff(output.ranking.count_below(edges))
        histogram = Histogram(edges, counts, counts / n, counts / n / np.diff(edges))
        subtitle += f"; the tails reach {number(output.min)} and {number(output.max)}"
    layers = [
        histogram_bars(histogram, choices.scale, "draws"),
        marks.upright(output.mean.estimate, "mean", solid=True),
        marks.upright(output.shortest_interval.ends, f"shortest {100 * choices.confidence:.10g}%").coloured(GREY),
    ]
    return Chart(name, Axis(name, whole=output.ranking.whole), height_axis(choices.scale), layers, subtitle)


@picture("cdf")
def cdfs(result: Simulation, choices: Choices) -> list[Chart]:
    charts, ranks = [], marks.ranks_with_tails(result.n, 400)
    for name, output in choices.outputs(result.outputs):
        x, (low, high) = output.ranking.at(ranks), _bulk(output, result.n)
        inside = (low <= x) & (x <= high)
        asked = np.array([(one.estimate, one.p) for one in output.quantiles if low <= one.estimate <= high])
        layers = [marks.line(x[inside], (ranks[inside] + 0.5) / result.n, "draws")]
        layers += [marks.points(asked[:, 0], asked[:, 1], "quantiles")] if asked.size else []
        y = Axis("Share of draws at most this", limits=(0, 1))
        charts.append(Chart(name, Axis(name), y, layers, _subtitle(output, result.n)))
    return charts


@picture("tornado")
def tornadoes(result: Simulation, choices: Choices) -> list[Ranking]:
    rankings = []
    for name, output in choices.outputs(result.outputs):
        if output.drivers is None:
            raise Refusal("A tornado needs `drivers: true`.")
        ordered = sorted(output.drivers.items(), key=lambda driver: -abs(np.nan_to_num(driver[1])))
        entries = [
            Entry(driver, Estimate(value), "reduces it" if value < 0 else "increases it") for driver, value in ordered
        ]
        rankings.append(Ranking(f"What drives {name}", "Rank correlation", entries))
    return rankings


@picture("indices")
def indices(result: Sensitivity, choices: Choices) -> list[Ranking]:
    rankings = []
    for name, output in choices.outputs(result.outputs):
        ordered = sorted(output.total, key=lambda one: -np.nan_to_num(output.total[one].estimate))
        kinds = {"alone (first order)": output.first_order, "with others (total)": output.total}
        entries = [Entry(one, values[one], kind) for one in ordered for kind, values in kinds.items()]
        rankings.append(Ranking(f"Sobol indices of {name}", "Share of the variance", entries))
    return rankings
