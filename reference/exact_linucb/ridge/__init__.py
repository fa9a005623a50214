"""The exact state of each model: V, b, W, D and theta."""
