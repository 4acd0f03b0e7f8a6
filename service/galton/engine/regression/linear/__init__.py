"""Fits that are linear in their coefficients."""
