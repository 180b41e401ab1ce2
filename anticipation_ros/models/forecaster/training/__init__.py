"""Fits the forecaster to recordings, and calibrates it on held-out people."""
