"""Pictures of curves at work: unknowns read off one, and gradient descent finding one."""

import numpy as np

from galton.engine.errors import Refusal
from galton.engine.regression.inversion.unknowns import Inversion
from galton.engine.regression.nonlinear.fitting import NonlinearFit
from galton.plots import marks
from galton.plots.catalogue import Choices, picture
from galton.plots.charts import Axis, Chart
from galton.plots.curves import MOST_LEVELS, Sweep, band_layers
from galton.plots.figures import wants_log

_MOST_UNKNOWNS = 200


@picture("fit")
def unknowns(result: Inversion, choices: Choices) -> Chart:
    section, response = result.section, result.section.model.response.name
    shown = [result.results[place] for place in marks.evenly(len(result.results), _MOST_UNKNOWNS)]
    roots = [(root.estimate, root.conf_low, root.conf_high, one.y) for one in shown for root in one.roots]
    x, low, high, y = np.array(roots).reshape(-1, 4).T
    sweep = Sweep.over(section.variable, x)
    layers = [
        *band_layers(sweep.x, section.model.bands(section.table(sweep.x), choices.confidence), choices.confidence),
        marks.spans(np.fmax(low, sweep.low), np.fmin(high, sweep.high), y, "unknowns"),
        marks.points(x, y, "unknowns"),
        marks.level([one.y for one in shown if not one.roots], "no root"),
    ]
    return Chart(f"{result.variable} from {response}", sweep.axis, Axis(response), layers)


@picture("trace")
def trace(result: NonlinearFit, choices: Choices) -> list[Chart]:
    if not result.trace:
        raise Refusal('There is only a trace with `solver: "gradient_descent"`.')
    steps, losses = np.array([(step.iteration, step.loss) for step in result.trace]).T
    x = Axis("Iteration", whole=True)
    names = list(result.trace[0].parameters)[:MOST_LEVELS]
    paths = [marks.line(steps, [step.parameters[name] for step in result.trace], name) for name in names]
    return [
        Chart("Loss", x, Axis("Loss", log=wants_log(losses)), [marks.line(steps, losses, "loss")]),
        Chart("Parameters", x, Axis("Value"), paths),
    ]
