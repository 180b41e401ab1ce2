"""Scores as pure functions of labels and probabilities."""
