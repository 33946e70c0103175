"""From scores to a lower bound on μ and a verdict."""
