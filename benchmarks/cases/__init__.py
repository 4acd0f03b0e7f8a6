"""Each module has `cases()`, which yields its rows, and may have a `glue` router of peer routes."""
