"""The search over pairs of tables for any event that gives a target away."""
