"""The tracer. It runs beside the audited code, perhaps in another Python, and needs only NumPy.

The host loads this folder as a package of its own, so its modules import each other by relative names, import nothing
else of the project, and keep to what Python 3.10 reads.
"""
