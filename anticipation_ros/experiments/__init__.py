"""`reproduce`: the papers' tables, and our benchmarks on public data."""
