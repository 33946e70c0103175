"""Users' own code, played in a child process so that a hang or a crash costs only that process."""
