"""Fitting families to data: estimates, their intervals, goodness of fit, and ranking."""
