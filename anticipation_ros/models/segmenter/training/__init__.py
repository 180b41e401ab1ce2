"""Fits the segmenter to recordings, and calibrates it on held-out people."""
