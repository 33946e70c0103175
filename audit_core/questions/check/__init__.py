"""Checking one synthetic table against the rows that were trained on and those that were held out."""
