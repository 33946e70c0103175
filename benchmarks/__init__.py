"""Measurements behind docs/figures.md. Run `python -m benchmarks`."""
