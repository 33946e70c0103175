"""Tables: their public Schema, neighbouring Pairs of them, and readers of users' files."""
