"""A simulation from its goal to its result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from galton.engine.errors import Refusal
from galton.engine.estimate import Estimate
from galton.engine.job import checkpoint, reserve
from galton.engine.limits import LIMITS, require_at_most
from galton.engine.montecarlo.driver import Goal, Stopped
from galton.engine.montecarlo.simulation.drivers import find_drivers
from galton.engine.montecarlo.simulation.observing import observe
from galton.engine.montecarlo.simulation.outputs import OutputSummary, mean_of_output, summarize
from galton.engine.montecarlo.simulation.simulator import Simulator
from galton.engine.results import Columns, Result, columns_of
from galton.engine.shapes import Floats, Unsent


@dataclass(frozen=True, kw_only=True)
class Simulation(Result):
    outputs: dict[str, OutputSummary]
    """Each output's distribution."""
    n: int
    """The number of draws made."""
    seed: int
    """The seed that repeats them."""
    stopped: Stopped
    """What ended the run."""
    draws: dict[str, Floats] | None = None
    """Every draw of the inputs and outputs."""
    simulator: Unsent[Simulator]

    def main_table(self) -> Columns:
        """The draws if they were asked for, and else a row for each statistic."""
        if self.draws is not None:
            return self.draws
        labels: list[tuple[str, str, float | None]] = []
        rows: list[Estimate] = []
        for name, output in self.outputs.items():
            labels += [(name, statistic, None) for statistic in ("mean", "sd", "min", "max")]
            labels += [(name, "quantile", one.p) for one in output.quantiles]
            rows += [output.mean, output.sd, Estimate(output.min), Estimate(output.max), *output.quantiles]
        names, statistics, probabilities = zip(*labels, strict=True)
        return {"output": names, "statistic": statistics, "p": probabilities, **columns_of(rows)}


def simulate(
    simulator: Simulator,
    goal: Goal,
    probabilities: Sequence[float],
    bins: int | None = None,
    drivers: bool = False,
    return_draws: bool = False,
) -> Simulation:
    if simulator.has_grid and goal.precision:
        raise Refusal("A grid has `n` values and no intervals, so it cannot run to a precision.", pointer="#/precision")
    goal = replace(goal, n=simulator.size_for(goal.n))
    if keep_all := return_draws and not goal.precision:
        _require_returnable(simulator, goal.n)
    observed, stopped = observe(simulator, goal, np.array(probabilities, float), keep_all)
    n, outputs = observed[0].moments.n, {}
    by_output = find_drivers(simulator, goal.seed, n) if drivers else {}
    for output, seen in zip(simulator.outputs, observed, strict=True):
        checkpoint()
        outputs[output.name] = summarize(output, seen, goal.confidence, bins, by_output.get(output.name))
    draws = _draws(simulator, goal.seed, n) if return_draws else None
    return Simulation(outputs=outputs, n=n, seed=goal.seed, stopped=stopped, draws=draws, simulator=simulator)


def mean_of(simulator: Simulator, goal: Goal) -> Estimate:
    """The first output's mean alone, as `simulate` gives it. It raises no warnings, so it may run in a chunk."""
    observed, _ = observe(simulator, replace(goal, n=simulator.size_for(goal.n)), np.empty(0))
    output, (moments, ranking, _) = simulator.outputs[0], observed[0]
    mean = mean_of_output(output, moments, output.tails(moments, lambda: ranking), goal.confidence)
    return Estimate(mean.estimate) if output.has_grid else mean


def _require_returnable(simulator: Simulator, n: int) -> None:
    names = {*simulator.numbers, *simulator.variable_of, *simulator.steps}
    require_at_most(n * len(names), LIMITS.reply_cells, "returned values", "#/return_draws")
    simulator.formulas.require_unambiguous(simulator.steps, simulator.expressions)


def _draws(simulator: Simulator, seed: int, n: int) -> dict[str, Floats]:
    _require_returnable(simulator, n)
    reserve(8 * n * len(simulator.numbers), "the draws")
    inputs, table = sorted(simulator.variable_of), simulator.table(seed, n)
    columns = {name: np.full(n, number) for name, number in simulator.numbers.items()}
    columns |= zip(inputs, table, strict=False)
    return dict(sorted(columns.items())) | dict(zip(simulator.steps, table[len(inputs) :], strict=True))
