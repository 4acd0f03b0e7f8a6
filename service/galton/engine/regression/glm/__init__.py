"""Generalized linear models. Links, likelihoods and the solver know nothing of each other's insides."""
