"""Special functions where SciPy's are missing, slow or inexact: huge parameters, and logs past underflow."""
