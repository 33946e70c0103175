"""The one place that turns Releases into named numbers. Nothing here knows a library or a fault."""
