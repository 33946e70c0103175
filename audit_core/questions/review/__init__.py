"""May we publish? A trace, a plan and a hunt, in one report."""
