"""Intervals for a fit: exact pivots, a contour of the likelihood, or its integral."""
