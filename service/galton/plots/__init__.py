"""A result as a Vega-Lite specification."""

# Importing a module registers its pictures. A result's first picture is its default.
from galton.plots import fits  # noqa: F401, I001
from galton.plots import calibration, choice, distributions, experiments, integrals, samples, simulations, trees  # noqa: F401
from galton.plots.catalogue import HISTOGRAM_SCALES, Choices, draw, draw_all, has_outputs, pictures_of

__all__ = ["HISTOGRAM_SCALES", "Choices", "draw", "draw_all", "has_outputs", "pictures_of"]
