"""Checked, immutable values and the interfaces between layers. NumPy only."""
