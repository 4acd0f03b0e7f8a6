"""Several models of one response, scored on the same rows."""
