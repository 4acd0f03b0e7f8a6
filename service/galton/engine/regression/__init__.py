"""Design matrices, solvers, prediction and trees."""
