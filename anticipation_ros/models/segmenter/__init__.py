"""From frames, features or tracks to accounts of the past."""
