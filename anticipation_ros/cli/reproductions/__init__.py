"""One module for each target of `anticipation reproduce`."""
