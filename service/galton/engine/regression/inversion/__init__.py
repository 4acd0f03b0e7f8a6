"""A fitted curve read backwards: at which x it has a given value."""
