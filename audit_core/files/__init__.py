"""Files that users bring: recorded runs and their own tables."""
