"""Looking an integrand over before sampling it: its peaks, poles and tails, and a mixture that covers them."""

from galton.engine.montecarlo.integration.survey.findings import survey
from galton.engine.montecarlo.integration.survey.peaks import MOST_DIMENSIONS_IN_DETAIL

__all__ = ["MOST_DIMENSIONS_IN_DETAIL", "survey"]
