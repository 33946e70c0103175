"""A visitor's files: uploads, the questions about them, and downloads."""
