"""synthcity."""
