"""Any curve fitted by least squares, with or without starting values."""
