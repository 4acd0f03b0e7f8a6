"""Staying up: what requests share, who may send them, and what operators see."""
