"""Folds, fitting and calibration."""
