"""The Rules, one to a file. Each reads code whose proof needs more than holding every noisy value.

A Rule is a module with `proposals`, which gives the Readings that may suit a Case and its replay on the other table.
It may also have a function that prices the moves under such a Reading, which is listed in `prices.py`. A proposal need
not be right: `search.py` keeps only those under which the two fits really stay together.
"""
