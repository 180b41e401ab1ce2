"""Fits the interaction model to recordings, and calibrates it on held-out people."""
