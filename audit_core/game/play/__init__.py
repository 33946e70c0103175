"""Playing the membership game: runs, their features, their chunks and their cache."""
