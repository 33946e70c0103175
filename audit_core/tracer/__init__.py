"""Tracing the budget: record a fit, replay it on the neighbouring table, and charge each noisy step."""
