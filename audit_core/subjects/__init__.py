"""Subjects: the things that are audited. `base.py` says what each must offer, and `registry.py` lists them."""
