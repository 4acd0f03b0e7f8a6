"""The order of a run's draws: exact while they can be kept, and in bins of bounded memory beyond that."""
