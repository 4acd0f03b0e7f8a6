"""A formula's terms as the columns of a matrix."""

from galton.engine.regression.design.building import Reference, design_matrix
from galton.engine.regression.design.matrix import DesignMatrix
from galton.engine.regression.design.stored import Design

__all__ = ["Design", "DesignMatrix", "Reference", "design_matrix"]
