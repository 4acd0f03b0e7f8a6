"""The bootstrap. A resample is never a copy of the data: it is a count for each row."""

from galton.engine.montecarlo.bootstrap.inference import Bootstrap, Method, bootstrap

__all__ = ["Bootstrap", "Method", "bootstrap"]
