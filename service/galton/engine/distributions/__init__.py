"""Families of distributions, their samplers and their fits."""
