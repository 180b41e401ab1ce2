"""The three models, each with its training."""
