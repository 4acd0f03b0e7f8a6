"""The classic experiments. Each is simulated, and shown beside its exact answer."""
