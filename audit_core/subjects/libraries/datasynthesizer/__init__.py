"""DataSynthesizer: what is known about it, and the adapter that calls it."""
