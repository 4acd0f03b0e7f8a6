"""Integrals over a box whose sides may be infinite."""

from galton.engine.montecarlo.integration.answer import Integral, integrate
from galton.engine.montecarlo.integration.integrand import Integrand
from galton.engine.montecarlo.integration.plans import Method, Plan, make_plan

__all__ = ["Integral", "Integrand", "Method", "Plan", "integrate", "make_plan"]
