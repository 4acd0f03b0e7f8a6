"""Intervals for a fit: exact pivots, a contour of the likelihood by rays or slices, or its integral."""
