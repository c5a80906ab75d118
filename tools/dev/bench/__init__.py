"""`make bench`. docs/benchmark.md describes the method."""
