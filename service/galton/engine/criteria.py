"""The information criteria of a fit."""

import math
from typing import Any

from galton.engine.results import warn


def likelihood_fields(log_likelihood: float, parameters: float, n: float) -> dict[str, Any]:
    """`parameters` counts an estimated variance or shape too, as R does."""
    aic, spare = 2 * (parameters - log_likelihood), n - parameters - 1
    if spare <= 0:
        warn("undefined", f"AICc needs more than {parameters + 1:g} observations for this fit.", None, ("aicc",))
    return {
        "log_likelihood": log_likelihood,
        "aic": aic,
        "aicc": aic + 2 * parameters * (parameters + 1) / spare if spare > 0 else math.nan,
        "bic": parameters * math.log(n) - 2 * log_likelihood,
    }
