"""The simulated kitchen."""
