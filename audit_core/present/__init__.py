"""Results in words, charts, JSON and HTML, shared by the app and the command line."""
