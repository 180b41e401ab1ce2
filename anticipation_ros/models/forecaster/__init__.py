"""From accounts of the past to weighted futures."""
