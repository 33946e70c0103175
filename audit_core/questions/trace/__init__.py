"""Does my code spend what it claims? The tracer, on many pairs of tables."""
