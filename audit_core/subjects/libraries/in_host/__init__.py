"""What adapters share. It runs in a library's own environment, which has nothing else of this package."""
