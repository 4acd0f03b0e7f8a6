"""A result as a Vega-Lite specification."""
