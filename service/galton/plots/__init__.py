"""A result as a Vega-Lite specification. Importing a module of pictures registers them."""

from galton.plots import choice, distributions, experiments, fits, samples, trees  # noqa: F401
from galton.plots.catalogue import HISTOGRAM_SCALES, Choices, draw, draw_all, has_outputs, pictures_of

__all__ = ["HISTOGRAM_SCALES", "Choices", "draw", "draw_all", "has_outputs", "pictures_of"]
