"""Privacy parameters, their tradeoff curves and the claim that a verdict tests."""
