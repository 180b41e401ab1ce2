"""The `anticipation` command."""
